import { describe, expect, test } from 'vitest'
import { READ_ONLY_TOKEN } from '../support/github.js'
import { breaking, reworded, shop, shopFiles, shout } from './shop.js'

function gate() {
  let open = () => {}
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return { opened, open }
}

/** Holds back each new comment until two jobs have both decided to make one. */
function collideOnCreate(api) {
  const both = gate()
  let creations = 0
  api.intercept = async ({ method, path }) => {
    if (method !== 'POST' || !path.endsWith('/comments')) return
    if (++creations === 2) both.open()
    await both.opened
  }
}

test.each(['github-actions[bot]', 'own-app[bot]', 'machine-user'])(
  'as %s, our comment is found at number 130, and imitations are left alone',
  async (login) => {
    const { github, run } = await shop({ baseline: false })
    const { api } = github
    api.login = login
    const pull = github.openPullRequest(breaking('banana'))
    await run(pull.opened())
    const ours = api.comments.pop()
    api.addComment(pull.number, 'someone', ours.body.replace(/run=\d+/, 'run=999999'))
    api.addComment(pull.number, 'other-app[bot]', ours.body)
    api.addComment(pull.number, login, `Another workflow quotes it:\n${ours.body}`)
    while (api.comments.length < 129) api.addComment(pull.number, 'someone', 'Chat')
    const others = structuredClone(api.comments)
    api.comments.push(ours)

    await run(pull.push(reworded()))
    expect(api.comments).toEqual([...others, { ...ours, body: expect.stringContaining('## ✅') }])
  },
)

test('configs and keys that finish together keep one baseline and one comment each', async () => {
  const inFolder = (folder, files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]))
  const files = { ...inFolder('a', shopFiles(['apple'])), ...inFolder('b é', shopFiles(['banana'])) }
  const { github, run } = await shop({ files, baseline: false })
  const jobs = [{ 'working-directory': 'a' }, { config: 'b é/promptgate.yaml' }, { config: 'a', key: 'second' }]
  const together = (event) => Promise.all(jobs.map((inputs) => run(event, { inputs })))
  await together(github.pushed('main'))
  const pull = github.openPullRequest({ ...inFolder('a', reworded()), ...inFolder('b é', breaking('banana')) })
  collideOnCreate(github.api)

  const results = await together(pull.opened())
  expect(results.map(({ code, result }) => [code, result.calls.planned])).toEqual([
    [0, 1],
    [1, 1],
    [0, 1],
  ])
  expect(
    pull
      .comments()
      .map(({ body }) => body.includes('❌'))
      .sort(),
  ).toEqual([false, false, true])
  await run(pull.push(inFolder('b é', reworded())), { inputs: { 'working-directory': './b é/' } })
  expect(pull.comments().map(({ body }) => body.includes('❌'))).toEqual([false, false, false])
})

test('two runs of one config that both find no comment leave one', async () => {
  const { github, run } = await shop({ baseline: false })
  const pull = github.openPullRequest(reworded())
  collideOnCreate(github.api)
  const [first, second] = [pull.opened(), pull.label('docs')]
  await Promise.all([run(first), run(second)])
  expect(
    github.api.requests.filter(({ method, path }) => method === 'POST' && path.endsWith('/comments')),
  ).toHaveLength(2)
  expect(pull.comments()).toHaveLength(1)
})

test('a slow run for an old head never replaces a newer comment, even when the pull request cannot be read', async () => {
  const { github, run } = await shop({ baseline: false })
  const pull = github.openPullRequest(breaking('banana'))
  const old = pull.opened()
  await run(pull.push(reworded()))
  const newer = structuredClone(pull.comments())
  expect(await run(old)).toMatchObject({ code: 1, stdout: expect.stringContaining('left alone') })
  github.api.intercept = ({ path }) => (path.includes('/pulls/') ? { status: 404, body: {} } : undefined)
  expect(await run(old, { attempt: 2 })).toMatchObject({ code: 1, stdout: expect.stringContaining('left alone') })
  expect(pull.comments()).toEqual(newer)
})

test("500 regressions with 5 kB outputs fit GitHub's limits on comments, summaries and annotations", async () => {
  const words = Array.from({ length: 500 }, (_, index) => `word${index}`)
  const reply = (request) => (request.system.includes('Spoil') ? `${request.user} é `.repeat(500) : shout(request))
  const { github, run } = await shop({ files: shopFiles(words), reply })
  const pull = github.openPullRequest(breaking('everything'))
  const job = await run(pull.opened())
  expect(job.code).toBe(1)
  const [{ body }] = pull.comments()
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(65_536)
  expect(body).toMatch(/\/acme\/app\/actions\/runs\/\d+/)
  expect(Buffer.byteLength(job.summary)).toBeGreaterThan(body.length)
  expect(Buffer.byteLength(job.summary)).toBeLessThanOrEqual(1024 * 1024)
  for (const wanted of ['error', 'warning']) {
    expect(job.annotations.filter(({ level }) => level === wanted).length).toBeLessThanOrEqual(10)
  }
})

describe('trouble with the API leaves the verdict alone', () => {
  const rateLimit = {
    status: 403,
    body: { message: 'API rate limit exceeded' },
    headers: { 'x-ratelimit-remaining': '0' },
  }
  test.each([
    ['an outage', { status: 503, body: { message: 'Unavailable' } }, {}, /Re-run.*503/s],
    ['a spent rate limit', rateLimit, {}, /Re-run.*rate limit/s],
    ['a read-only token', undefined, { 'github-token': READ_ONLY_TOKEN }, /pull-requests: write/],
    ['no token', undefined, { 'github-token': '' }, /"github-token" is empty/],
  ])('%s is reported in the log and the summary', async (_, reply, inputs, words) => {
    const { github, run } = await shop({ baseline: false })
    const pull = github.openPullRequest(reworded())
    github.api.intercept = () => reply
    const job = await run(pull.opened(), { inputs })
    expect(job).toMatchObject({ code: 0, outputs: { verdict: 'pass' }, summary: expect.stringMatching(words) })
    expect(job.annotations).toMatchObject([{ level: 'warning', message: expect.stringMatching(words) }])
    expect(pull.comments()).toEqual([])
  })

  test('a brief limit is waited out, and a comment whose reply was lost is not made twice', async () => {
    const { github, run } = await shop({ baseline: false })
    const pull = github.openPullRequest(breaking('apple'))
    const faults = [
      () => ({ status: 403, headers: { 'retry-after': '0' }, body: { message: 'Secondary rate limit' } }),
      (respond) => respond() && { status: 502, body: { message: 'Bad gateway' } },
    ]
    github.api.intercept = ({ method, path }, respond) =>
      method === 'POST' && path.endsWith('/comments') ? faults.shift()?.(respond) : undefined
    const job = await run(pull.opened())
    expect(job.code).toBe(1)
    expect(faults).toEqual([])
    expect(job.summary).not.toContain('could not be posted')
    expect(pull.comments()).toHaveLength(1)
  })
})

test('with comment: false the API is not used at all', async () => {
  const { github, run } = await shop({ baseline: false })
  const job = await run(github.openPullRequest(breaking('apple')).opened(), { inputs: { comment: 'false' } })
  expect(job.code).toBe(1)
  expect(github.api.requests).toEqual([])
})
