import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { cleanEnvironment, git } from '../support/project.js'

const unpacked = (bytes) => (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString()

/** The text of each file under a folder, by its path. */
export function filesUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files.map((entry) => join(entry.parentPath, entry.name))
  return Object.fromEntries(paths.map((path) => [path, unpacked(readFileSync(path))]))
}

/** The text of each object that a clone of `refs/promptgate/` would get, by its id and path. */
export function storedIn(origin, refs = 'refs/promptgate/*') {
  const objects = git(origin, 'rev-list', '--objects', `--glob=${refs}`).split('\n').filter(Boolean)
  const read = (id) => execFileSync('git', ['cat-file', '-p', id], { cwd: origin, env: cleanEnvironment })
  return Object.fromEntries(objects.map((line) => [line, unpacked(read(line.slice(0, 40)))]))
}

/** Which of `texts` hold which of `secrets`. */
export const leaks = (texts, secrets) =>
  Object.entries(texts).flatMap(([where, text]) =>
    secrets
      .filter((secret) => text.includes(secret))
      .map((secret) => `${secret} in ${where}: ${text.slice(Math.max(0, text.indexOf(secret) - 60)).slice(0, 130)}`),
  )
