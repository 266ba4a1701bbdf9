import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'

/** An environment with none of this machine's keys, proxies, CI variables or git settings. */
export const cleanEnvironment = {
  PATH: process.env.PATH,
  HOME: tmpdir(),
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
}

/** Writes text and bytes as they are, anything else as JSON, and removes a file given as null. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    if (content === null) rmSync(path)
    else
      writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
  }
}

/** A folder that is removed when the test ends. */
export function temporaryFolder(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'promptgate-test-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  writeFiles(folder, files)
  return folder
}

export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')

export function git(folder, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
  const options = { cwd: folder, env: cleanEnvironment, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }
  return execFileSync('git', [...identity, ...args], options).trim()
}

/** Commits these changes and returns the commit. */
export function commit(folder, files, message = 'Change') {
  writeFiles(folder, files)
  git(folder, 'add', '-A')
  git(folder, 'commit', '--allow-empty', '-qm', message)
  return git(folder, 'rev-parse', 'HEAD')
}

/** A work tree with one commit on `main`, pushed to a bare `origin`. */
export function temporaryRepository(files) {
  const origin = temporaryFolder()
  git(origin, 'init', '-q', '--bare', '-b', 'main')
  git(origin, 'config', 'uploadpack.allowAnySHA1InWant', 'true')
  const folder = temporaryFolder()
  git(folder, 'init', '-q', '-b', 'main')
  git(folder, 'remote', 'add', 'origin', `file://${origin}`)
  const first = commit(folder, files, 'Start')
  git(folder, 'push', '-q', '-u', 'origin', 'main')
  return { folder, origin, first }
}
