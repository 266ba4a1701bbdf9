import { expect, test } from 'vitest'
import { seededRandom } from '../../bench/seeded-random.mjs'
import { evaluate } from '../support/in-process.js'
import { modelServer } from '../support/model-server.js'
import { commit, git, jsonl, temporaryRepository } from '../support/project.js'

const configOf = ({ system = 'Answer.', model = 'openai:old', ...rest } = {}) => ({
  'repeat-budget': { calls: 0 },
  suites: { quiz: { model, variants: { current: { system, user: '{{ q }}' } }, cases: 'cases.jsonl', ...rest } },
})

/** A repository on a branch off `main`, whose `count` cases all expect "yes". */
function branchOf(count, config = configOf()) {
  const cases = Array.from({ length: count }, (_, index) => ({ id: `c${index}`, q: `q${index}`, expected: 'yes' }))
  const { folder } = temporaryRepository({ 'promptgate.yaml': config, 'cases.jsonl': jsonl(cases) })
  git(folder, 'checkout', '-qb', 'change')
  return folder
}

const check = (folder, { env }) => evaluate(folder, ['check', '--base', 'main'], env)
const casesOf = ({ result }) => result.suites[0].variants[0].cases
const regressedIn = (run) => casesOf(run).flatMap(({ id, change }) => (change === 'regressed' ? id : []))

test('a retried check of a noisy model gives the same verdict and evidence for no call', async () => {
  const random = seededRandom(1)
  const server = await modelServer(({ system, user }) => {
    if (user === 'q0') return system === 'Edited.' ? 'no' : 'yes'
    return random() < 0.8 ? 'yes' : 'no'
  })
  const folder = branchOf(40)
  commit(folder, { 'promptgate.yaml': configOf({ system: 'Edited.' }) })
  const first = await check(folder, server)
  expect([first.code, regressedIn(first).includes('c0')]).toEqual([1, true])

  const paid = server.requests.length
  commit(folder, { 'README.md': 'No request changes.' })
  const again = await check(folder, server)
  expect([again.code, again.result.calls.made, server.requests.length]).toEqual([1, 0, paid])
  expect(casesOf(again)).toEqual(casesOf(first))
})

test('a harmless edit costs a deterministic model one call a case, and the base’s failure is asked again once', async () => {
  const server = await modelServer(({ user }) => (user === 'q1' ? 'no' : 'yes'))
  const folder = branchOf(10)
  await evaluate(folder, ['run'], server.env)
  commit(folder, { 'promptgate.yaml': configOf({ system: 'Edited.' }) })
  const { code, result } = await check(folder, server)
  expect([code, result.calls.made]).toEqual([0, 11])
  commit(folder, { 'promptgate.yaml': configOf({ system: 'Edited again.' }) })
  expect((await check(folder, server)).result.calls.made).toBe(10)
})

test('a model that moved since its answers were stored is drift, and not the change’s fault', async () => {
  let moved = false
  const server = await modelServer(({ user }) => (moved && user === 'q1' ? 'no' : 'yes'))
  const folder = branchOf(3)
  await evaluate(folder, ['run'], server.env)
  moved = true
  commit(folder, { 'promptgate.yaml': configOf({ system: 'Edited.' }) })
  const run = await check(folder, server)
  expect([run.code, ...casesOf(run).map(({ change }) => change)]).toEqual([0, 'same', 'drifted', 'same'])
})

test.each([
  ['is held to its stored answers', true, 3, 'uncompared', 'did worse every time'],
  ['with no stored answers lets no failing case pass', false, 3, 'uncompared', 'does not exist'],
])('a retired model %s', async (_, stored, code, change, words) => {
  let retired = false
  const gone = { status: 404, body: { error: { code: 'model_not_found', message: 'The model old does not exist.' } } }
  const server = await modelServer(({ body, user }) => {
    if (body.model === 'old') return retired ? gone : 'yes'
    return user === 'q1' ? 'no' : 'yes'
  })
  const folder = branchOf(3)
  if (stored) await evaluate(folder, ['run'], server.env)
  retired = true
  commit(folder, { 'promptgate.yaml': configOf({ model: 'openai:new' }) })
  const run = await check(folder, server)
  expect([run.code, casesOf(run)[1].change]).toEqual([code, change])
  expect(run.markdown).toContain(words)
})

test('a judge that fails an answer once does not block', async () => {
  let judged = 0
  const server = await modelServer(({ body, system, user }) => {
    if (body.model !== 'judge') return system === 'Edited.' && user === 'q1' ? 'reworded' : 'fine'
    const passed = !JSON.stringify(body.messages).includes('reworded') || ++judged > 1
    return JSON.stringify({ reason: 'As seen.', pass: passed, score: Number(passed) })
  })
  const judging = { judge: 'openai:judge', checks: [{ rubric: 'Is polite.' }], cases: [{ q: 'q0' }, { q: 'q1' }] }
  const folder = branchOf(0, configOf(judging))
  commit(folder, { 'promptgate.yaml': configOf({ ...judging, system: 'Edited.' }) })
  const run = await check(folder, server)
  expect([run.code, ...casesOf(run).map(({ change }) => change)]).toEqual([0, 'same', 'flaky'])
  // Once for each side, and five times to try the variations.
  expect(server.requests.filter(({ user }) => user === 'q0')).toHaveLength(2 + 5)
})
