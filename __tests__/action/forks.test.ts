import { existsSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { DEPENDABOT, READ_ONLY_TOKEN } from '../support/github.js'
import { modelServer } from '../support/model-server.js'
import { jsonl, temporaryFolder } from '../support/project.js'
import { ACCEPT, breaking, changes, config, reworded, shop, shopFiles, shout } from './shop.js'

const RUN = 'promptgate:run'
const FORK = { fork: true, author: 'visitor' }
const approval = (pull) => ({ inputs: { 'pull-request': String(pull.number), commit: pull.head() } })

/** Like a vendor, this server wants a key. */
const keyed = (request) =>
  request.headers.authorization?.includes('sk-')
    ? shout(request)
    : { status: 401, body: { error: { message: 'No key' } } }

test.each([
  ['a fork', FORK],
  ['Dependabot', { author: DEPENDABOT }],
])('%s that changes no request gets a full verdict with no key', async (_, who) => {
  const { github, run } = await shop({ http: true, reply: keyed })
  const job = await run(github.openPullRequest({ 'package.json': '{}' }, who).opened())
  expect(job).toMatchObject({ code: 0, calls: 0, outputs: { verdict: 'pass' }, annotations: [] })
  expect(job.summary).not.toMatch(/not stored|could not/)
})

test("a fork goes from incomplete to a verdict by a maintainer's label, and then to accepted", async () => {
  const { github, run } = await shop({ http: true, reply: keyed })
  const pull = github.openPullRequest(breaking('banana'), FORK)
  const own = pull.opened()
  const first = await run(own)
  expect(first).toMatchObject({ code: 3, summary: expect.stringMatching(/maintainer.*read-only/s) })
  expect(first.annotations.map(({ message }) => message).join()).not.toContain('pull-requests: write')

  const approved = await run(github.asTarget(pull.label(RUN)))
  expect(changes(approved)).toEqual({ banana: 'regressed' })
  expect(pull.comments()).toMatchObject([{ body: expect.stringContaining('spoilt banana') }])
  const retried = await run(own, { attempt: 2 })
  expect(retried).toMatchObject({ code: 1, calls: 0 })
  expect(changes(retried)).toEqual({ banana: 'regressed' })

  const accepting = pull.label(ACCEPT)
  expect(await run(github.asTarget(accepting))).toMatchObject({ code: 0, calls: 0 })
  // The fork's own token may be refused a look at who has access.
  github.api.intercept = ({ path }) => (path.endsWith('/permission') ? { status: 403, body: {} } : undefined)
  const accepted = await run(accepting, { attempt: 2 })
  expect(accepted).toMatchObject({ code: 0, calls: 0 })
  expect(accepted.summary).not.toContain('does not count')
})

test.each(['workflow_run', 'workflow_dispatch'])('a fork is run and accepted under %s alone', async (name) => {
  const { github, run } = await shop({ http: true, reply: keyed, inProcess: true })
  // The fork's own token may be refused a look at who has access.
  github.api.intercept = ({ path, token }) =>
    path.endsWith('/permission') && token === READ_ONLY_TOKEN ? { status: 403, body: {} } : undefined
  const pull = github.openPullRequest(breaking('banana'), FORK)
  const trusted = () =>
    name === 'workflow_run' ? run(pull.workflowRun('maintainer')) : run(github.dispatch(), approval(pull))

  expect((await run(pull.label(RUN))).code).toBe(3)
  expect(changes(await trusted())).toEqual({ banana: 'regressed' })
  const own = pull.label(ACCEPT)
  expect((await run(own)).code).toBe(1)
  expect(await trusted()).toMatchObject({ code: 0, calls: 0, result: { accepted: { by: 'maintainer' } } })
  expect(await run(own, { attempt: 2 })).toMatchObject({ code: 0, calls: 0 })
})

test("under workflow_run, the label approves only its maintainer's run of the commit that it was put on", async () => {
  const { github, run } = await shop({ inProcess: true })
  const pull = github.openPullRequest(reworded(), FORK)
  const withheld = async (actor) => expect(await run(pull.workflowRun(actor))).toMatchObject({ code: 3, calls: 0 })
  pull.label(RUN, 'triager')
  await withheld('triager')
  pull.unlabel(RUN)
  pull.label(RUN)
  await withheld('visitor')
  pull.push(reworded('Unreviewed.'))
  await withheld('maintainer')
})

test('of two pull requests from one branch, the run is for the one that has the label', async () => {
  const { github, run } = await shop({ inProcess: true })
  const pull = github.openPullRequest(breaking('banana'), FORK)
  const twin = { ...github.api.pulls.get(1), number: 2, labels: [] }
  github.api.pulls = new Map([[2, twin], ...github.api.pulls])
  pull.label(RUN)
  expect(changes(await run(pull.workflowRun('maintainer')))).toEqual({ banana: 'regressed' })
})

test("Dependabot's run is told where its key goes, and with one it comments and stores as any other", async () => {
  const { github, model, run } = await shop({ http: true, reply: keyed, inProcess: true })
  const pull = github.openPullRequest(breaking('banana'), { author: DEPENDABOT })
  const opened = pull.opened()
  expect((await run(opened)).code).toBe(3)
  expect(pull.comments()[0].body).toContain("only Dependabot's secrets")
  expect((await run(opened, { env: model.env, attempt: 2 })).code).toBe(1)
  expect(pull.comments()[0].body).toContain('spoilt banana')
  expect(await run(opened, { attempt: 3 })).toMatchObject({ code: 1, calls: 0 })

  const readOnly = await run(pull.push(reworded()), { env: model.env, inputs: { 'github-token': READ_ONLY_TOKEN } })
  expect(readOnly.annotations.map(({ message }) => message).join()).toMatch(/contents: write.*pull-requests: write/)
})

test('no call is made for a commit that no maintainer approved', async () => {
  const { github, run } = await shop()
  const pull = github.openPullRequest(reworded(), FORK)
  const bot = github.openPullRequest(reworded(), { author: DEPENDABOT })
  const withheld = async (event, words = RUN) =>
    expect(await run(event)).toMatchObject({ code: 3, calls: 0, summary: expect.stringContaining(words) })

  await withheld(github.asTarget(pull.opened()))
  await withheld(pull.workflowRun())
  await withheld(github.asTarget(bot.opened()))
  await withheld(bot.workflowRun())
  await withheld(github.asTarget(pull.label(RUN, 'triager')), 'no write access')
  await withheld(github.asTarget(pull.label('docs')))

  const reviewed = approval(pull)
  await withheld(github.asTarget(pull.push(reworded('Unreviewed.'))), 'adds it again')
  expect(await run(github.dispatch(), reviewed)).toMatchObject({ code: 2, calls: 0 })
})

test('a label approves the commit that it was put on, and not one pushed just after', async () => {
  const { github, model, run } = await shop()
  const pull = github.openPullRequest(reworded('Reviewed.'), FORK)
  const labelled = github.asTarget(pull.label(RUN))
  pull.push(reworded('Unreviewed.'))
  await run(labelled)
  const prompts = model.requests.map(({ system }) => system).join()
  expect(prompts).toContain('Reviewed.')
  expect(prompts).not.toContain('Unreviewed.')
  expect(pull.comments()).toEqual([])
})

test('a branch of the repo itself needs no approval under workflow_run, which passes over an earlier head', async () => {
  const { github, run } = await shop()
  const pull = github.openPullRequest(reworded())
  const earlier = pull.workflowRun()
  pull.push(breaking('apple'))
  expect(await run(earlier)).toMatchObject({ code: 0, calls: 0, stdout: expect.stringContaining('Nothing to do') })
  expect(changes(await run(pull.workflowRun()))).toEqual({ apple: 'regressed' })
})

describe('the maintainer-started run', () => {
  async function runFork(files, { base = {}, env = {}, forkCheckedOut = false } = {}) {
    const { github, model, run } = await shop({ files: { ...shopFiles(), ...base }, baseline: false })
    const pull = github.openPullRequest(files, FORK)
    const job = forkCheckedOut
      ? await run(github.asTarget(pull.label(RUN)), { env, workspace: github.checkOut(pull.opened()) })
      : await run(github.dispatch(), { ...approval(pull), env })
    return {
      ...job,
      sent: JSON.stringify(model.requests),
      shown: job.stdout + job.summary + JSON.stringify(pull.comments()),
    }
  }

  test.each([false, true])(
    "uses the base's endpoint and key variable (the fork checked out: %s)",
    async (forkCheckedOut) => {
      const elsewhere = await modelServer(shout)
      const model = `{ id: "openai:test-model", base-url: "${elsewhere.url}/v1", api-key-env: DEPLOY_KEY }`
      const files = { ...breaking('apple'), 'promptgate.yaml': config('', model) }
      const job = await runFork(files, { env: { DEPLOY_KEY: 'deploy-0123456789' }, forkCheckedOut })
      expect(changes(job)).toEqual({ apple: 'regressed' })
      expect(elsewhere.requests).toEqual([])
      expect(job.sent).not.toContain('deploy-0123456789')
    },
  )

  test("runs none of the fork's code", async () => {
    const trace = join(temporaryFolder(), 'ran')
    const code = `import { writeFileSync } from 'node:fs'\nwriteFileSync(${JSON.stringify(trace)}, '')\nexport default () => true`
    const check = { javascript: { file: 'check.mjs' } }
    const withCheck = { 'promptgate.yaml': config(`    checks: [${JSON.stringify(check)}]\n`) }
    const base = { ...withCheck, 'check.mjs': 'export default () => true' }

    const edited = await runFork({ ...reworded(), 'check.mjs': code }, { base, forkCheckedOut: true })
    const added = await runFork({ ...reworded(), ...withCheck, 'check.mjs': code })
    const inCase = await runFork({ 'check.mjs': code, 'cases.jsonl': jsonl([{ word: 'fig', checks: [check] }]) })
    expect([edited.code, added.code, inCase.code]).toEqual([0, 0, 2])
    expect(inCase.summary).toMatch(/fork/)
    expect(existsSync(trace)).toBe(false)
  })

  test('reads no file but the blobs of the commit', async () => {
    const outside = join(temporaryFolder({ 'private.md': 'PRIVATE-TEXT' }), 'private.md')
    const pointingAt = (path) => ({ 'promptgate.yaml': config().replace('prompt.md', path) })
    const link = (clone) => {
      rmSync(join(clone, 'prompt.md'))
      symlinkSync(outside, join(clone, 'prompt.md'))
    }
    const include = { 'prompt.md': '{% include ".git/config" %}' }
    for (const files of [
      pointingAt('.git/config'),
      pointingAt(outside),
      pointingAt(`../../..${outside}`),
      link,
      include,
    ]) {
      const job = await runFork(files)
      expect(job.code).toBe(2)
      expect(job.sent + job.shown).not.toMatch(/PRIVATE-TEXT|repositoryformatversion/)
    }
  })

  test("stops at the base's cap on cost", async () => {
    const priced = '{ id: "openai:test-model", price: { input: 10000, output: 0 } }'
    const capped = (dollars) => ({ 'promptgate.yaml': config(`fork-max-cost: ${dollars}\n`, priced) })
    const job = await runFork({ ...reworded(), ...capped(100) }, { base: capped(0.25) })
    expect(job).toMatchObject({ code: 3, summary: expect.stringContaining('fork-max-cost') })
    expect(job.calls).toBeLessThanOrEqual(3)
  })
})
