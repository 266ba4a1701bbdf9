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
