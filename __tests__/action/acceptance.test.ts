import { describe, expect, test } from 'vitest'
import { ACCEPT, breaking, changes, reworded, shopInProcess } from './shop.js'

async function failingPullRequest() {
  const { github, run } = await shopInProcess()
  const pull = github.openPullRequest(breaking('banana'))
  const opened = pull.opened()
  expect((await run(opened)).code).toBe(1)
  return { github, run, pull, opened, comment: () => pull.comments()[0].body }
}

test('an acceptance holds for re-runs, other pushes and the merge queue, and lapses when the prompt changes', async () => {
  const { github, run, pull, opened, comment } = await failingPullRequest()
  expect(await run(pull.enqueue())).toMatchObject({ code: 1, calls: 0 })

  const labelled = pull.label(ACCEPT)
  const accepted = await run(labelled)
  expect(accepted).toMatchObject({ code: 0, calls: 0, outputs: { verdict: 'pass' } })
  expect(changes(accepted)).toEqual({ banana: 'regressed' })
  expect(comment()).toMatch(/accepted.*maintainer.*spoilt banana/is)
  expect((await run(opened, { attempt: 2 })).code).toBe(0)
  expect(await run(pull.push({ 'README.md': 'Docs' }))).toMatchObject({ code: 0, calls: 0 })

  const before = comment()
  expect(await run(pull.enqueue())).toMatchObject({ code: 0, calls: 0 })
  github.api.intercept = () => ({ status: 429, body: { message: 'Too many requests' } })
  expect((await run(pull.enqueue())).code).toBe(0)
  github.api.intercept = undefined
  expect(comment()).toBe(before)

  const later = pull.push(breaking('banana', 'cherry'))
  expect((await run(later)).code).toBe(1)
  expect(comment()).toContain('lapsed')
  expect((await run(pull.enqueue())).code).toBe(1)

  pull.unlabel(ACCEPT)
  expect((await run(pull.label(ACCEPT))).code).toBe(0)
  // The first label's job must not put its older acceptance in the place of this one.
  await run(labelled, { attempt: 2 })
  expect((await run(pull.enqueue())).code).toBe(0)
})

test('removing the label takes the acceptance back, and re-running its job does not restore it', async () => {
  const { run, pull, comment } = await failingPullRequest()
  const labelled = pull.label(ACCEPT)
  expect((await run(labelled)).code).toBe(0)
  expect((await run(pull.unlabel(ACCEPT))).code).toBe(1)
  expect((await run(labelled, { attempt: 2 })).code).toBe(1)
  expect(comment()).toContain('has since been removed')
  expect((await run(pull.enqueue())).code).toBe(1)
  pull.label(ACCEPT, 'triager')
  expect((await run(pull.enqueue())).code).toBe(1)
})

test('a label from a triager, or from someone who cannot be verified, does not count', async () => {
  const { github, run, pull, comment } = await failingPullRequest()
  expect((await run(pull.label(ACCEPT, 'triager'))).code).toBe(1)
  expect(comment()).toContain('triager, who added it, has no write access')
  expect((await run(pull.label('docs', 'triager'))).code).toBe(1)
  expect(comment()).not.toContain('does not count')

  pull.unlabel(ACCEPT)
  github.api.intercept = ({ path }) =>
    path.endsWith('/permission') ? { status: 403, body: { message: 'No' } } : undefined
  expect((await run(pull.label(ACCEPT))).code).toBe(1)
  expect(comment()).toContain('could not be verified')
})

describe("when a later event takes the place of the label's own run", () => {
  test('the acceptance holds, is stored for the merge queue, and still lapses', async () => {
    const { run, pull, comment } = await failingPullRequest()
    pull.label(ACCEPT)
    expect(await run(pull.label('docs', 'triager'))).toMatchObject({
      code: 0,
      calls: 0,
      result: { accepted: { by: 'maintainer' } },
    })
    expect((await run(pull.enqueue())).code).toBe(0)
    expect((await run(pull.push(breaking('banana', 'cherry')))).code).toBe(1)
    expect(comment()).toContain('lapsed')

    pull.unlabel(ACCEPT)
    pull.label(ACCEPT)
    expect((await run(pull.label('bug'))).code).toBe(0)
  })

  test('it does not reach a commit that was pushed since, or another base', async () => {
    const { github, run, pull, comment } = await failingPullRequest()
    pull.label(ACCEPT)
    expect((await run(pull.push(breaking('cherry')))).code).toBe(1)
    expect(comment()).toContain('add it again')

    github.push('release', {}, { from: 'main' })
    pull.unlabel(ACCEPT)
    pull.label(ACCEPT)
    expect((await run(pull.retarget('release'))).code).toBe(1)
  })

  test("a triager's label does not count, nor does it bring back an acceptance that was taken away", async () => {
    const { run, pull } = await failingPullRequest()
    expect((await run(pull.label(ACCEPT))).code).toBe(0)
    pull.unlabel(ACCEPT)
    pull.label(ACCEPT, 'triager')
    expect((await run(pull.label('docs'))).code).toBe(1)
    expect((await run(pull.enqueue())).code).toBe(1)
  })

  test.each(['/events', '/activity', '/permission'])('and %s is refused, the report says what to do', async (end) => {
    const { github, run, pull, comment } = await failingPullRequest()
    pull.label(ACCEPT)
    github.api.intercept = ({ path }) => (path.endsWith(end) ? { status: 403, body: { message: 'No' } } : undefined)
    expect((await run(pull.label('docs'))).code).toBe(1)
    expect(comment()).toContain('add it again')
  })
})

test('no label turns incomplete into a pass', async () => {
  const { github, run } = await shopInProcess()
  const event = github.openPullRequest(reworded()).label(ACCEPT)
  const reply = await run(event, { env: { OPENAI_API_KEY: '' }, inputs: { 'max-cost': '0' } })
  expect(reply).toMatchObject({ code: 3, outputs: { verdict: 'incomplete' } })
})

describe("a triager's label in place of a maintainer's", () => {
  async function replaced() {
    const story = await failingPullRequest()
    const labelled = story.pull.label(ACCEPT)
    expect((await story.run(labelled)).code).toBe(0)
    story.pull.unlabel(ACCEPT)
    story.pull.label(ACCEPT, 'triager')
    return { ...story, labelled }
  }

  test("does not let a re-run of the maintainer's job accept again", async () => {
    const { run, pull, labelled } = await replaced()
    expect((await run(labelled, { attempt: 2 })).code).toBe(1)
    expect((await run(pull.enqueue())).code).toBe(1)
  })

  test('does not carry the acceptance over a push that dropped their runs', async () => {
    const { run, pull } = await replaced()
    expect((await run(pull.push({ 'README.md': 'Docs' }))).code).toBe(1)
  })
})

test('the label is found behind pages of other events, and a later removal too', async () => {
  const { run, pull } = await failingPullRequest()
  const churn = () => Array.from({ length: 60 }, () => [pull.label('bug'), pull.unlabel('bug')])
  churn()
  pull.label(ACCEPT)
  churn()
  expect((await run(pull.label('docs'))).code).toBe(0)
  pull.unlabel(ACCEPT)
  pull.label(ACCEPT, 'triager')
  expect((await run(pull.label('later'))).code).toBe(1)
})

test('the job of a push that was still queued when the label came takes nothing back', async () => {
  const { run, pull } = await failingPullRequest()
  const queued = pull.push({ 'README.md': 'Docs' })
  await run(pull.label(ACCEPT))
  expect((await run(queued)).code).toBe(0)
  expect((await run(pull.enqueue())).code).toBe(0)
})

describe('an old job takes no newer acceptance back', () => {
  test('when its head is out of date', async () => {
    const { run, pull, opened } = await failingPullRequest()
    pull.push({ 'README.md': 'Docs' })
    expect((await run(pull.label(ACCEPT))).code).toBe(0)
    await run(opened)
    expect((await run(pull.enqueue())).code).toBe(0)
  })

  test.each([/pulls\/\d+$/, /events$/, /activity$/, /permission$/])('when it cannot read %s', async (refused) => {
    const { github, run, pull, opened } = await failingPullRequest()
    expect((await run(pull.label(ACCEPT))).code).toBe(0)
    github.api.intercept = ({ path }) => (refused.test(path) ? { status: 403, body: { message: 'No' } } : undefined)
    await run(opened)
    github.api.intercept = undefined
    expect((await run(pull.enqueue())).code).toBe(0)
  })
})

test('a removal counts in its own job, and in the merge queue, though the API could not confirm it', async () => {
  const { github, run, pull } = await failingPullRequest()
  expect((await run(pull.label(ACCEPT))).code).toBe(0)
  github.api.intercept = ({ path }) => (/pulls\/\d+$/.test(path) ? { status: 403, body: { message: 'No' } } : undefined)
  expect((await run(pull.unlabel(ACCEPT))).code).toBe(1)
  github.api.intercept = undefined
  expect((await run(pull.enqueue())).code).toBe(1)
})
