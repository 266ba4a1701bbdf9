// Plays a pull request against examples/support-triage in a temporary repository, and prints the comment.
// It runs the bundled engine on recorded answers, so it needs no key, no network and no install.
import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const example = join(root, 'examples/support-triage')
const cli = join(process.env.PROMPTGATE_DIST ?? join(root, 'dist'), 'cli.js')
const scratch = mkdtempSync(join(tmpdir(), 'promptgate-demo-'))
const repository = join(scratch, 'repository')
const comment = join(scratch, 'comment.md')
const noSettings = join(scratch, 'gitconfig')
const env = { ...process.env, GIT_CONFIG_GLOBAL: noSettings, GIT_CONFIG_NOSYSTEM: '1' }

function git(...args) {
  const identity = ['-c', 'user.name=demo', '-c', 'user.email=demo@example.com']
  execFileSync('git', [...identity, ...args], { cwd: repository, env, stdio: 'pipe' })
}

function commit(folder, message) {
  cpSync(join(example, 'demo', folder), repository, { recursive: true })
  git('add', '--all')
  git('commit', '--message', message)
}

try {
  writeFileSync(noSettings, '')
  for (const folder of ['prompts', 'evals'])
    cpSync(join(example, folder), join(repository, folder), { recursive: true })
  const config = readFileSync(join(example, 'promptgate.yaml'), 'utf8')
  writeFileSync(join(repository, 'promptgate.yaml'), config.replace(/^( +)user:/m, '$1recorded: answers.jsonl\n$&'))
  git('init', '--initial-branch', 'main')
  commit('main', 'Add support triage')
  git('checkout', '-b', 'shorter-prompt')
  commit('pull-request', 'Shorten the prompt')

  console.error('A pull request drops "use null" from the prompt of examples/support-triage.')
  console.error(
    'The answers are recorded. They were model-written for this demo, not sampled from the configured model.',
  )
  console.error('This is the comment that promptgate would post:\n')
  const args = [cli, 'check', '--base', 'main', '--markdown', comment]
  const { status } = spawnSync(process.execPath, args, { cwd: repository, env, stdio: ['ignore', 'ignore', 'inherit'] })
  if (status !== 1) throw new Error(`The check should have failed with exit code 1, but gave ${status}.`)
  console.log(readFileSync(comment, 'utf8'))
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
