import { expect, test } from 'vitest'
import { evaluate, promptgate } from '../support/bundle.js'
import { git, temporaryFolder, writeFiles } from '../support/project.js'
import { breaking, changes, shop, WORDS } from './shop.js'

// The command line, on what the Action has stored.

function cloneOf({ origin }) {
  const folder = temporaryFolder()
  git(folder, 'clone', '-q', `file://${origin}`, '.')
  return folder
}

test("check takes the base's answers from the stored baseline, and writes nothing to the remote", async () => {
  const { github, model } = await shop()
  const refs = git(github.origin, 'for-each-ref')
  const folder = cloneOf(github)
  writeFiles(folder, breaking('apple'))
  const checked = await evaluate(folder, ['check'], model.env)
  expect([checked.code, changes(checked)]).toEqual([1, { apple: 'regressed' }])
  expect(checked.result).toMatchObject({ base: { baseline: { kind: 'exact' } }, calls: { planned: WORDS.length } })
  expect(git(github.origin, 'for-each-ref')).toBe(refs)
})

test('a push charts the trend and names the case that began to fail, and history finds that commit', async () => {
  const { github, run } = await shop()
  const broken = github.push('main', breaking('apple'))
  const pushed = await run(broken)
  expect(pushed).toMatchObject({ code: 0, calls: WORDS.length })
  expect(pushed.summary).toMatch(/1 case began to fail.*`apple`.*line \[100, 75\]/s)
  await run(github.push('release/1', {}, { from: github.first }))

  const folder = cloneOf(github)
  const short = (commit) => commit.slice(0, 7)
  const { stdout } = await promptgate(folder, ['history'])
  expect(stdout).toMatch(new RegExp(`${short(broken.sha)}.*3/4.*test-model.*\\n${short(github.first)}.*4/4`))
  expect((await promptgate(folder, ['history', 'main', 'release/1'])).stdout).toMatch(
    /^main .*3\/4.*\nrelease\/1 .*4\/4/m,
  )
  const ofCase = await promptgate(folder, ['history', '--case', 'apple'])
  expect(ofCase.stdout).toContain(`Began to fail at ${short(broken.sha)}`)
})

test('prune keeps what is in use, and --all removes every stored ref unless it is a dry run', async () => {
  const { github } = await shop()
  const [folder, stored] = [cloneOf(github), github.storedRefs()]
  expect(await promptgate(folder, ['prune'])).toMatchObject({ code: 0, stdout: 'Nothing to remove.\n' })
  expect((await promptgate(folder, ['prune', '--all', '--dry-run'])).stdout).toContain('Would remove refs/promptgate/')
  expect(github.storedRefs()).toBe(stored)
  expect((await promptgate(folder, ['prune', '--all'])).code).toBe(0)
  expect(git(github.origin, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
})
