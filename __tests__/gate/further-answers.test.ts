import { hash } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { CLIENT } from '../capture/app.js'
import { completion } from '../support/model-server.js'
import { yesSuite } from '../support/suites.js'
import { answered, judge, row, rows, solid } from './builders.js'
import { numbers, passingRepository, REWORDED, SOUND, yesCases } from './story.js'

// Repeats, and the probes that try a variation, in worlds that are not kind to them.

const isVaried = ({ body }) => JSON.stringify(body).includes('\u200b')
const coin = ({ body }, chance) => hash('sha256', JSON.stringify(body), 'buffer')[0] < 256 * chance
const fault = (status, error) => ({ status, headers: { 'x-should-retry': 'false' }, body: { error } })
const OUTAGE = fault(503, { message: 'Overloaded.' })
const NO_QUOTA = fault(429, { message: 'You exceeded your current quota.', code: 'insufficient_quota' })
const RETIRED = fault(404, { message: 'The model does not exist.', code: 'model_not_found' })
const onModel = (model, cases) => ({ 'promptgate.yaml': yesSuite({ cases, suite: { model } })['promptgate.yaml'] })

/** A gateway that serves equal bytes from its cache, and says so. */
function cached(reply) {
  const kept = new Map()
  return (request) => {
    const key = JSON.stringify(request.body)
    if (kept.has(key)) return { headers: { 'helicone-cache': 'HIT' }, body: kept.get(key) }
    const answer = reply(request)
    kept.set(key, typeof answer === 'string' ? completion(answer) : answer)
    return { body: kept.get(key) }
  }
}

function appWith(code, suite = {}) {
  const app = { target: { module: 'app.mjs' } }
  return {
    'promptgate.yaml': { suites: { main: { variants: { app }, cases: yesCases(numbers(0, 4)), ...suite } } },
    'client.mjs': CLIENT,
    ...appCode(code),
  }
}
const appCode = (code) => ({
  'app.mjs': `import { chat } from './client.mjs'\nexport default async ({ question }) => ${code}`,
})

describe('a provider that falters', () => {
  test.each([
    ['an outage', OUTAGE],
    ['a spent quota', NO_QUOTA],
  ])('%s in a repeat takes nothing from a pass', async (_, failure) => {
    const model = (request) =>
      isVaried(request) && request.system + request.user === `${REWORDED}q3` ? failure : 'yes'
    const repository = await passingRepository(yesSuite(), model)
    const { verdict, comment } = await repository.pullRequest({ 'prompt.md': REWORDED })
    expect(verdict).toBe('pass')
    expect(comment).toContain('only some of the time')
  })

  test('an outage in the probes is not taken for an upset model', async () => {
    let outages = 0
    function model(request) {
      const { system, user } = request
      if (user === 'q0') return (isVaried(request) ? coin(request, 0.8) : system === SOUND) ? 'yes' : 'no'
      return isVaried(request) && outages++ < 10 ? OUTAGE : 'yes'
    }
    const repository = await passingRepository(yesSuite({ cases: 40 }), model)
    expect((await repository.pullRequest({ 'prompt.md': REWORDED })).verdict).toBe('pass')
  })
})

describe('a move to another model', () => {
  test('passes when only the new one is upset by variations, and still names a break', async () => {
    const model = (request) => {
      const { body, user } = request
      return body.model !== 'test-model' && (isVaried(request) || body.model + user === 'worseq1') ? 'no' : 'yes'
    }
    const repository = await passingRepository(yesSuite({ cases: 10 }), model)
    expect((await repository.pullRequest(onModel('openai:next', 10))).verdict).toBe('pass')
    expect((await repository.pullRequest(onModel('openai:worse', 10))).idsThatAre('regressed')).toEqual(['c1'])
  })

  test('a retired base with no steady case is not taken for an upset one', async () => {
    let isRetired = false
    function model(request) {
      if (request.body.model === 'test-model') return isRetired ? RETIRED : 'yes'
      return isVaried(request) ? 'yes' : 'no'
    }
    const repository = await passingRepository(yesSuite({ cases: 1 }), model)
    isRetired = true
    const { verdict, comment } = await repository.pullRequest(onModel('openai:next', 1))
    expect(verdict).toBe('pass')
    expect(comment).not.toContain('Small variations')
  })

  test('from a retired base, a green comment does not claim to catch a case that fails half the time', async () => {
    let [isRetired, asked] = [false, 0]
    function model({ body, user }) {
      if (body.model === 'test-model') return isRetired ? RETIRED : 'yes'
      return user === 'q3' && asked++ % 3 > 0 ? 'no' : 'yes'
    }
    const repository = await passingRepository(yesSuite({ cases: 10 }), model)
    isRetired = true
    const { verdict, result } = await repository.pullRequest(onModel('openai:next', 10))
    expect([verdict, result.blindSpot]).toEqual(['pass', expect.stringContaining('only some of the time')])
  })
})

describe('repeats', () => {
  test.each([
    ['changes', (request) => (isVaried(request) ? JSON.stringify(request.body) : 'same'), 40, 'answered twice'],
    ['stays the same', () => 'same', 40, 'answered 4 times'],
  ])("count a chain's later steps when the changed step's answer %s", async (_, first, calls, words) => {
    const steps = [
      { name: 'a', system: { file: 'prompt.md' }, user: '{{ question }}' },
      { name: 'b', user: '{{ steps.a }} {{ question }}' },
      { name: 'c', system: 'Last.', user: '{{ steps.b }}' },
    ]
    const model = (request) => (request.system === 'Last.' ? 'yes' : request.system ? first(request) : request.user)
    const files = yesSuite({ cases: 10, suite: { variants: { current: { steps } } } })
    const { result, again } = await (await passingRepository(files, model)).pullRequest({ 'prompt.md': REWORDED })
    expect([result.calls.made, (await again()).result.calls.made]).toEqual([calls, 0])
    expect(result.blindSpot).toContain(words)
  })

  test('of holdout cases stay within the dollars', async () => {
    const model = { id: 'openai:test-model', price: { input: 800, output: 0 } }
    const cases = yesCases(numbers(0, 10), () => ({ holdout: true }))
    const repository = await passingRepository(yesSuite({ suite: { model, cases } }))
    const { result, again } = await repository.pullRequest({ 'prompt.md': REWORDED })
    expect([result.calls.made, (await again()).result.calls.made]).toEqual([30, 0])
  })

  test('take the place of trials that came from a cache', async () => {
    const model = (request) =>
      request.system + request.user === 'Broken.q1' && isVaried(request) && coin(request, 0.7) ? 'no' : 'yes'
    const repository = await passingRepository(yesSuite({ suite: { trials: 6 } }), cached(model))
    expect((await repository.pullRequest({ 'prompt.md': 'Broken.' })).idsThatAre('regressed')).toEqual(['c1'])
  })

  test('look at a passing case whose score rose', async () => {
    const cases = [row({ base: 0.7, head: 1, secondBase: 0.7, secondHead: false, freshHead: false })]
    cases[0].head.trials[0].answers = [{ fingerprint: 'changed' }]
    const { changes } = await judge(answered(cases), { repeatBudget: { calls: 60, dollars: 1 } })
    expect(changes).toEqual(['regressed'])
  })
})

describe('a target', () => {
  test('that remembers its answers is still asked afresh', async () => {
    function model(request) {
      if (request.user !== 'q1') return request.system + request.user === 'Broken.q2' ? 'no' : 'yes'
      return (isVaried(request) ? coin(request, 0.8) : request.system === SOUND) ? 'yes' : 'no'
    }
    const memoising = (prompt) => `((globalThis.kept ??= {})[question] ??= await chat('${prompt}', question))`
    const repository = await passingRepository(appWith(memoising(SOUND)), model)
    expect((await repository.pullRequest(appCode(memoising(REWORDED)))).verdict).toBe('pass')
    expect((await repository.pullRequest(appCode(memoising('Broken.')))).idsThatAre('regressed')).toEqual(['c2'])
  })

  test('is repeated within the budget on holdout cases', async () => {
    const cases = yesCases(numbers(0, 12), () => ({ holdout: true }))
    const repository = await passingRepository(appWith(`chat('${SOUND}', question)`, { cases }), () => 'yes')
    const { result, again } = await repository.pullRequest(appCode(`chat('${REWORDED}', question)`))
    expect([result.calls.made, (await again()).result.calls.made]).toEqual([60, 0])
  })

  test.each([
    ['the same', ''],
    ['another', " + ' '"],
  ])('that gives %s first answer, and breaks on the reply of a later trial, is confirmed', async (_, ending) => {
    const asked = new Map()
    function model({ user }) {
      asked.set(user, (asked.get(user) ?? 0) + 1)
      return user === 'q1' && asked.get(user) > 1 ? 'yes!' : 'yes'
    }
    const files = appWith(`(await chat('Say yes.', question)).replace('!', '')`, { trials: 2 })
    const repository = await passingRepository(files, model)
    const { idsThatAre } = await repository.pullRequest(appCode(`(await chat('Say yes.', question))${ending}`))
    expect(idsThatAre('regressed')).toEqual(['c1'])
  })

  test('with one changed route, on a model that variations upset, hides no break', async () => {
    const model = (request) => (isVaried(request) || request.system === 'Broken.' ? 'no' : 'yes')
    const repository = await passingRepository(appWith(`chat('Say yes.', question)`), model)
    const change = appCode(`(await chat(question === 'q1' ? 'Broken.' : 'Say yes.', question)) + ' '`)
    expect((await repository.pullRequest(change)).idsThatAre('regressed')).toEqual(['c1'])
  })
})

describe('embeddings, which cannot be varied, do not stop a confirmation behind a cache', () => {
  function model({ body, system, user }) {
    if (!body.input) return system + user === 'Broken.q1' ? 'no' : 'yes'
    const data = [body.input].flat().map((text, index) => ({ index, embedding: text === 'no' ? [0, 1] : [1, 0] }))
    return { data, usage: { prompt_tokens: 1, total_tokens: 1 } }
  }
  const retrieving = (prompt) => `{
    const body = JSON.stringify({ model: 'text-embedding-3-small', input: question })
    const headers = { authorization: 'Bearer ' + process.env.OPENAI_API_KEY }
    await (await fetch(process.env.OPENAI_BASE_URL + '/embeddings', { method: 'POST', headers, body })).json()
    return chat('${prompt}', question)
  }`
  const checks = [{ similar: 'yes', model: 'openai:text-embedding-3-small' }]

  test.each([
    ['in a check', yesSuite({ suite: { checks } }), { 'prompt.md': 'Broken.' }],
    ['in a target', appWith(retrieving(SOUND)), appCode(retrieving('Broken.'))],
  ])('%s', async (_, files, change) => {
    const repository = await passingRepository(files, cached(model))
    const { idsThatAre, again } = await repository.pullRequest(change)
    expect(idsThatAre('regressed')).toEqual(['c1'])
    const retried = await again()
    expect([retried.verdict, retried.result.calls.made]).toEqual(['fail', 0])
  })
})

describe('what a pass could have missed', () => {
  test('is not put down to unchanged requests when some could not be compared', async () => {
    const suites = [
      answered(rows(2, 'a', { ...solid, changed: false })),
      answered([row({ head: true })], { noBase: 'Gone.' }),
    ]
    const { verdict, blindSpot } = await judge(suites)
    expect([verdict, blindSpot]).toEqual(['pass', expect.stringContaining('answered once')])
  })

  test('does not speak for cases that were answered more often, or not at all', async () => {
    const thrice = [true, true, true]
    const cases = [row({ id: 'a', base: thrice, head: thrice }), row({ id: 'b', base: false, head: true })]
    expect((await judge(answered(cases))).blindSpot).toMatch(
      /^Each changed case that still passes was answered 3 times/,
    )
    const uneven = [cases[0], row({ id: 'c', base: [true, true], head: [true, true] })]
    expect((await judge(answered(uneven))).blindSpot).toContain('answered at least twice')
  })
})
