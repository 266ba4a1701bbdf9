import { spawnSync } from 'node:child_process'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { git, temporaryFolder, writeFiles } from '../support/project.js'

const root = fileURLToPath(new URL('../..', import.meta.url))
const read = (path) => readFileSync(join(root, path), 'utf8')
const workflows = globSync(['examples/**/*.{yml,yaml}', '.github/workflows/*'], { cwd: root, dot: true }).filter(
  (path) => /^jobs:/m.test(read(path)),
)

/** With the Action vendored, actionlint also holds the workflow's inputs and outputs against action.yml. */
function lint(workflow) {
  const folder = temporaryFolder({ '.github/actions/promptgate/dist/action.js': '' })
  git(folder, 'init', '-q')
  cpSync(join(root, 'action.yml'), join(folder, '.github/actions/promptgate/action.yml'))
  writeFiles(folder, {
    '.github/workflows/hosted.yml': workflow,
    '.github/workflows/vendored.yml': workflow.replaceAll('OWNER/promptgate@main', './.github/actions/promptgate'),
  })
  return spawnSync('actionlint', [], { cwd: folder, encoding: 'utf8' })
}

test.each(workflows)('%s passes actionlint', (path) => {
  expect(lint(read(path))).toMatchObject({ status: 0, stdout: '' })
})

test('a misspelt input does not', () => {
  expect(workflows).toContain('examples/workflows/sharded.yml')
  const { status, stdout } = lint(read('examples/workflows/sharded.yml').replace('shards: 4', 'shardz: 4'))
  expect(status).toBe(1)
  expect(stdout).toContain('input "shardz" is not defined')
})
