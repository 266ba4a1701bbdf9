import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, chownSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { freePort } from '../support/loopback.js'
import { temporaryFolder, writeFiles } from '../support/project.js'

const NOBODY = 65534

const settings = (folder, port) => `WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`

/** A Gitea on loopback until the test ends. */
export async function startGitea() {
  const folder = temporaryFolder()
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  writeFiles(folder, { 'app.ini': settings(folder, port) })
  // Gitea refuses to run as root.
  const owner = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {}
  if (owner.uid) for (const path of [folder, join(folder, 'app.ini')]) chownSync(path, NOBODY, NOBODY)
  chmodSync(folder, 0o755)
  const options = { ...owner, cwd: folder, env: { PATH: process.env.PATH, HOME: folder, USER: 'git' } }
  const config = ['--config', join(folder, 'app.ini')]
  const gitea = (...args) => execFileSync('gitea', [...config, ...args], { ...options, encoding: 'utf8' }).trim()

  gitea('migrate')
  const server = spawn('gitea', [...config, 'web'], { ...options, stdio: 'ignore' })
  const stopped = once(server, 'close')
  onTestFinished(async () => {
    server.kill('SIGKILL')
    await stopped
  })
  await vi.waitFor(() => fetch(`${url}/api/healthz`), { timeout: 60_000, interval: 100 })

  /** Creates an account, and returns its token and a function that calls the API with it. */
  function user(name) {
    const account = ['--username', name, '--email', `${name}@example.com`, '--random-password']
    gitea('admin', 'user', 'create', ...account, '--must-change-password=false')
    const token = gitea('admin', 'user', 'generate-access-token', '--username', name, '--scopes', 'all', '--raw')
    async function api(method, path, body) {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
      })
      const text = await response.text()
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`)
      return text && JSON.parse(text)
    }
    return { token, api }
  }

  /** Signs up as a runner, so that jobs come with Gitea's own payloads and default token. */
  async function runner() {
    let credentials = {}
    async function call(method, body) {
      const response = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...credentials },
        body: JSON.stringify(body),
      })
      if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`)
      return response.json()
    }
    const token = gitea('actions', 'generate-runner-token')
    const registered = await call('Register', { name: 'test', token, labels: ['ubuntu-latest'] })
    credentials = { 'x-runner-uuid': registered.runner.uuid, 'x-runner-token': registered.runner.token }
    return {
      nextTask: () => vi.waitUntil(async () => (await call('FetchTask', {})).task, { timeout: 60_000, interval: 200 }),
      finish: (task, passed) =>
        call('UpdateTask', { state: { id: task.id, result: passed ? 'RESULT_SUCCESS' : 'RESULT_FAILURE' } }),
    }
  }

  return { url, user, runner }
}
