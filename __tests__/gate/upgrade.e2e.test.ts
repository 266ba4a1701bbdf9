import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { ACCEPT, breaking, changes, reworded, WORDS } from '../action/shop.js'
import { evaluate, promptgate } from '../support/bundle.js'
import { cleanEnvironment, git } from '../support/project.js'
import { ACCEPTED, FAILING, FIXTURE, PROMPTFOO, worldWith } from './upgrade/world.js'

const DOCS = { 'README.md': 'Docs' }
const FREE = { calls: 0, result: { calls: { made: 0 } } }
const scores = ({ result }) => result.suites.map(({ variants: [{ passed, total }] }) => `${passed}/${total}`)

/** The repository as a8ecc16 left it. `commits` are those of main's three stored runs, newest first. */
async function upgraded() {
  const { github, model, env } = await worldWith({})
  function restore(clone) {
    const options = { cwd: clone, env: cleanEnvironment, input: readFileSync(FIXTURE) }
    execFileSync('git', ['fast-import', '--quiet', '--force'], options)
    git(clone, 'push', '-qf', 'origin', 'main', 'laptop', 'refs/promptgate/*')
  }
  github.push('unused', restore, { from: 'main' })

  async function run(event, options = {}) {
    const before = model.requests.length
    return { ...(await github.run(event, options)), calls: model.requests.length - before }
  }
  async function history(...args) {
    const { code, stdout, stderr } = await promptgate(github.checkOut(github.pushed('main')), ['history', ...args])
    expect(code, stderr).toBe(0)
    return stdout
  }
  return { github, model, env, run, history, commits: git(github.origin, 'rev-list', 'main').split('\n') }
}

/** What `history` says that the first suite passed at each of these commits. */
const listed = (text, commits) =>
  commits.map((commit) => new RegExp(`^${commit.slice(0, 7)}.*?(\\d+/\\d+)`, 'm').exec(text)?.[1])

test('a docs-only pull request makes no call for a prompt, a chain, a judge, a target or a promptfoo config', async () => {
  const { github, run, commits } = await upgraded()
  const pull = github.openPullRequest(DOCS)
  const [native, imported] = [await run(pull.opened()), await run(pull.opened(), PROMPTFOO)]
  for (const job of [native, imported]) {
    expect(job).toMatchObject({ code: 0, ...FREE })
    expect(job.result.base).toMatchObject({ commit: commits[0], baseline: { kind: 'exact' } })
  }
  expect([scores(native), scores(imported)]).toEqual([['4/4', '1/1', '1/1', '1/1'], ['2/2']])
  expect(pull.comments()).toEqual([])
})

test('old pull requests keep their answers, their verdict and their acceptance, and merge for no call', async () => {
  const { github, run } = await upgraded()
  const [failing, accepted] = [github.openPullRequest(FAILING), github.openPullRequest(ACCEPTED)]
  const failed = await run(failing.opened())
  // Their fresh pairs were exact, so only those are drawn again.
  const reconfirmed = { result: { calls: { planned: 0 } } }
  expect(failed).toMatchObject({ code: 1, ...reconfirmed })
  expect(changes(failed)).toEqual({ banana: 'regressed' })

  // The label's own run was the old bundle's.
  accepted.label(ACCEPT)
  const passed = await run(accepted.push(DOCS))
  expect(passed).toMatchObject({ code: 0, ...reconfirmed })
  expect([passed.result.accepted, changes(passed)]).toMatchObject([{ by: 'maintainer' }, { cherry: 'regressed' }])
  expect(await run(accepted.enqueue())).toMatchObject({ code: 0, ...FREE })
  expect(await run(accepted.merge())).toMatchObject({ code: 0, ...FREE })
})

test('history lists the old runs, and a push adds to them and pays only for what it changed', async () => {
  const { github, run, history, commits } = await upgraded()
  expect(listed(await history(), commits)).toEqual(['4/4', '3/4', '4/4'])
  expect(await history('--case', 'apple')).toContain(commits[1].slice(0, 7))

  const push = github.push('main', breaking('cherry', 'damson'))
  const job = await run(push)
  expect(job).toMatchObject({ code: 0, result: { calls: { planned: WORDS.length } } })
  expect(job.result.beganToFail.map(({ id }) => id)).toEqual(['cherry', 'damson'])
  expect(await run(push, PROMPTFOO)).toMatchObject({ code: 0, ...FREE })

  const all = [push.sha, ...commits]
  expect(listed(await history(), all)).toEqual(['2/4', '4/4', '3/4', '4/4'])
  expect(listed(await history('--config', PROMPTFOO.inputs.config), all)).toEqual(Array(4).fill('2/2'))
})

test('a new pull request pays only for its own side', async () => {
  const { github, run } = await upgraded()
  const job = await run(github.openPullRequest(reworded('Clearly.')).opened())
  expect(job).toMatchObject({ code: 0, result: { calls: { planned: WORDS.length } } })
})

test('the old journal is reused', async () => {
  const { github, model, env } = await upgraded()
  const laptop = github.checkOut(github.pushed('main'))
  git(laptop, 'fetch', '-q', 'origin', 'laptop')
  git(laptop, 'restore', '--source=FETCH_HEAD', '.')
  for (const command of ['run', 'check']) {
    const local = await evaluate(laptop, [command], env)
    expect(local).toMatchObject({ code: 0, result: { calls: { planned: 0 } } })
    expect(scores(local)).toEqual(['4/4', '1/1', '1/1', '1/1'])
  }
  expect(model.requests.filter(({ body, user }) => body.messages.at(-1).content === user)).toEqual([])
})
