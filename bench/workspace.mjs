import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

/** Holds no real key, proxy or git setting. */
export const environment = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'bench',
  GIT_AUTHOR_EMAIL: 'bench@example.invalid',
  GIT_COMMITTER_NAME: 'bench',
  GIT_COMMITTER_EMAIL: 'bench@example.invalid',
}

export const git = (cwd, args, input) =>
  execFileSync('git', args, { cwd, env: environment, input, encoding: 'utf8', stdio: 'pipe' }).trim()

let home

/** A new folder with these files, which goes when the benchmark ends. What is not text is written as JSON. */
export function folderWith(files = {}, folder = undefined) {
  if (home === undefined) {
    home = mkdtempSync(join(tmpdir(), 'promptgate-bench-'))
    process.on('exit', () => rmSync(home, { recursive: true, force: true }))
  }
  folder ??= mkdtempSync(join(home, 'folder-'))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2))
  }
  return folder
}

/** Runs `work` while server.mjs runs with these options, in a process of its own. */
export async function withServer(options, work) {
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`)
  const script = fileURLToPath(new URL('server.mjs', import.meta.url))
  const child = spawn(process.execPath, [script, ...args], { stdio: ['ignore', 'pipe', 'inherit'] })
  try {
    const [url] = await once(createInterface(child.stdout), 'line')
    return await work({
      env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'bench-key-0123456789' },
      reset: async () => (await fetch(`${url}/reset`, { method: 'POST', headers: { connection: 'close' } })).json(),
    })
  } finally {
    child.kill()
  }
}
