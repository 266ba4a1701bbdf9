import { expect, test } from 'vitest'
import { evaluate } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { commit, git, temporaryFolder, temporaryRepository } from '../support/project.js'

const config = (suite) => ({
  'promptgate.yaml': {
    suites: { s: { model: 'openai:writer', judge: 'openai:judge', variants: { v: { user: '{{ q }}' } }, ...suite } },
  },
})
const casesOf = ({ result }) => result.suites[0].variants[0].cases
const passes = (run) => Object.fromEntries(casesOf(run).map(({ id, passed }) => [id, passed]))

/** The writer repeats its prompt. */
async function judgedBy(judge) {
  const server = await modelServer(({ body, user }) => (body.model === 'judge' ? judge(user) : user))
  return { ...server, judged: () => server.requests.filter(({ body }) => body.model === 'judge') }
}

test('the judge sees the rendered rubric and the JSON text, once for equal answers, and not the prompt', async () => {
  const server = await judgedBy(() => '{"reason":"It names no city.","score":0}')
  const folder = temporaryFolder(
    config({
      variants: { a: { system: 'Prompt A', user: '{{ q }}' }, b: { system: 'Prompt B', user: '{{ q }}' } },
      checks: [{ rubric: 'mentions {{city}}' }],
      cases: [{ id: 'one', q: '{"a":1}', city: 'Oslo' }],
    }),
  )
  const run = await evaluate(folder, ['run'], server.env)
  expect(passes(run)).toEqual({ one: false })
  expect(run.markdown).toContain('It names no city.')
  await evaluate(folder, ['run'], server.env)
  expect(server.judged()).toHaveLength(1)
  const [{ user, body }] = server.judged()
  expect(user).toContain('\nmentions Oslo\n')
  expect(user).toContain('\n{"a":1}\n')
  expect(JSON.stringify(body)).not.toContain('Prompt A')
})

test('a judge is asked again for a verdict, and without one the case is an error, also when negated', async () => {
  let slowReplies = 0
  const server = await judgedBy((text) => {
    if (text.includes('slow')) return slowReplies++ === 0 ? 'Looks good to me.' : '{"pass":true}'
    return '{"reason":"x"}'
  })
  const cases = [
    { id: 'slow', q: 'slow', checks: [{ rubric: 'Fine.' }] },
    { id: 'mute', q: 'mute', checks: [{ 'not-rubric': 'Rude.' }] },
  ]
  const run = await evaluate(temporaryFolder(config({ cases })), ['run'], server.env)
  expect(run.code).toBe(3)
  expect(passes(run)).toEqual({ slow: true, mute: null })
  expect(run.markdown).toContain('no verdict')
})

test('a scale is held against its threshold, and mapped to 0 to 1', async () => {
  const server = await judgedBy((text) => `{"score":${text.includes('seven') ? 7 : 4}}`)
  const suite = config({
    checks: [{ rubric: 'Good.', scale: 10, threshold: 7 }],
    cases: [{ q: 'seven' }, { q: 'four' }],
  })
  expect(casesOf(await evaluate(temporaryFolder(suite), ['run'], server.env))).toMatchObject([
    { passed: true, score: expect.closeTo(6 / 9) },
    { passed: false, score: expect.closeTo(3 / 9) },
  ])
})

test('similar compares embeddings, and embeds a shared reference once', async () => {
  const vectors = { cat: [2, 0], kitten: [4, 3], car: [0, 1] }
  const server = await modelServer(({ url, body, user }) =>
    url.endsWith('/embeddings') ? { body: { data: [{ index: 0, embedding: vectors[body.input] }] } } : user,
  )
  const suite = config({ checks: [{ similar: 'cat', model: 'openai:embed' }], cases: [{ q: 'kitten' }, { q: 'car' }] })
  expect(casesOf(await evaluate(temporaryFolder(suite), ['run'], server.env))).toMatchObject([
    { passed: true, score: 0.8 },
    { passed: false, score: 0 },
  ])
  expect(server.requests).toHaveLength(5)
})

test('the libraries that load on demand work from the bundle', async () => {
  const server = await judgedBy()
  const cases = [
    { id: 'xml', q: '<a/>', checks: [{ syntax: 'xml' }] },
    { id: 'schema', q: '{"n":"1"}', checks: [{ 'json-schema': { properties: { n: { type: 'number' } } } }] },
    { id: 'code', q: 'abc', checks: [{ javascript: 'output.length === 3' }] },
  ]
  const run = await evaluate(temporaryFolder(config({ cases })), ['run'], server.env)
  expect(passes(run)).toEqual({ xml: true, schema: false, code: true })
})

test('cells of a table match what they spell', async () => {
  const server = await judgedBy()
  const rows = [
    ['number', '{"v":12.5}', '12.50'],
    ['text', '{"v":"12.50"}', '12.50'],
    ['digits', '{"v":"1042"}', '1042'],
    ['zeros', '{"v":"007"}', '007'],
    ['long', '{"v":9007199254740993}', '9007199254740993'],
    ['nothing', '{"v":null}', ''],
    ['wrong-null', '{"v":"null"}', 'null'],
    ['wrong-zeros', '{"v":7}', '007'],
    ['wrong-text', '{"v":"12.5"}', '12.50'],
    ['wrong-long', '{"v":9007199254740992}', '9007199254740993'],
  ]
  const csv = ['id,q,expected.v', ...rows.map(([id, q, v]) => `${id},"${q.replaceAll('"', '""')}",${v}`)].join('\n')
  const run = await evaluate(temporaryFolder({ ...config({ cases: 'c.csv' }), 'c.csv': csv }), ['run'], server.env)
  expect(passes(run)).toEqual(Object.fromEntries(rows.map(([id]) => [id, !id.startsWith('wrong')])))
})

test.each([
  [{ contians: 'x' }, /promptgate\.yaml:1: .*Did you mean "contains"/],
  [{ contains: 'x', step: 'rate' }, /step "rate"/],
])('%j stops the run before any call', async (check, message) => {
  const server = await judgedBy()
  const run = await evaluate(temporaryFolder(config({ checks: [check], cases: [{ q: 'x' }] })), ['run'], server.env)
  expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(message) })
  expect(server.requests).toEqual([])
})

test('when a chain replaces one step, only the checks that both have can make a regression', async () => {
  const server = await modelServer(({ user }) => (user === 'Pick b' ? 'wrong' : user.replace('Pick ', '')))
  const cases = ['a', 'b'].map((q) => ({ id: q, q, expected: q }))
  const { folder } = temporaryRepository(config({ cases }))
  git(folder, 'switch', '-qc', 'chain')
  const steps = [
    { name: 'rate', user: 'Rate {{ q }}' },
    { name: 'pick', user: 'Pick {{ q }}' },
  ]
  commit(folder, config({ cases, variants: { v: { steps } }, checks: [{ regex: '^\\d+$', step: 'rate' }] }))
  const run = await evaluate(folder, ['check', '--base', 'main'], server.env)
  expect(run.code).toBe(1)
  expect(casesOf(run).map(({ change }) => change === 'regressed')).toEqual([false, true])
})

test('one stray judgement does not block, and a repeated answer is not judged again', async () => {
  let strayed = false
  const server = await judgedBy((text) => {
    const strays = !strayed && text.includes('Please: noisy')
    strayed ||= strays
    return JSON.stringify({ pass: !strays })
  })
  const suite = { checks: [{ rubric: 'Fine.' }], cases: ['noisy', 'steady'].map((q) => ({ id: q, q })) }
  const { folder } = temporaryRepository(config(suite))
  git(folder, 'switch', '-qc', 'polite')
  commit(folder, config({ ...suite, variants: { v: { user: 'Please: {{ q }}' } } }))
  const run = await evaluate(folder, ['check', '--base', 'main'], server.env)
  expect(run.code).toBe(0)
  expect(casesOf(run).map(({ change }) => change)).toEqual(['flaky', 'changed'])
  expect(server.judged().filter(({ user }) => user.includes('Please: steady'))).toHaveLength(1)
})

test('a forbidden tool that the suite does not offer is refused before any call', async () => {
  const server = await modelServer(() => 'hi')
  const forbidding = (tool) =>
    temporaryFolder(config({ tools: [{ name: 'track' }], cases: [{ q: 'q', checks: [{ 'not-tool-call': tool }] }] }))
  const run = await evaluate(forbidding('trak'), ['run'], server.env)
  expect(run.code).toBe(2)
  expect(run.stderr).toContain('offers a tool "trak". Did you mean "track"?')
  expect(server.requests).toEqual([])
  expect((await evaluate(forbidding('track'), ['run'], server.env)).code).toBe(0)
})
