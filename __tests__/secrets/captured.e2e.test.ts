import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CLIENT, configFor, pipelineApp } from '../capture/app.js'
import { replyTo } from '../capture/replies.js'
import { programsPath } from '../code/support.js'
import { evaluate } from '../support/bundle.js'
import { completion, modelServer } from '../support/model-server.js'
import { temporaryRepository } from '../support/project.js'
import { filesUnder, leaks, storedIn } from './everything.js'

const SECRET = 'Zq81Lm40Xw7Hq2Rt55Kd93Vb'
const PIECES = [SECRET.slice(0, 6), SECRET.slice(-6)]
/** With `depends-on`, the target's own answer is read from the store. */
const MAIN = { module: 'app/main.mjs', 'depends-on': 'app/*.mjs' }
const REPORTS = ['--raw-log', '.promptgate/raw.jsonl', '--html', '.promptgate/report.html']

/** Posts `body` for each case, and throws what a refusal says, as the vendors' clients do. */
const posting = (path, body) => `export default async ({ word }) => {
  const reply = await fetch(process.env.OPENAI_BASE_URL + '${path}', { method: 'POST', body: JSON.stringify(${body}) })
  const text = await reply.text()
  if (!reply.ok) throw new Error(text)
  return 'Done'
}`

async function runApp(main, reply, suite) {
  const model = await modelServer(reply)
  const { folder } = temporaryRepository({ 'promptgate.yaml': configFor(MAIN, suite), 'app/main.mjs': main })
  const run = async () => {
    const env = { ...model.env, PATH: programsPath, WHATEVER: SECRET }
    const { result, stdout, stderr, markdown } = await evaluate(folder, ['run', ...REPORTS], env)
    const left = { ...filesUnder(join(folder, '.promptgate')), stdout, stderr, markdown, json: JSON.stringify(result) }
    return { result, left }
  }
  return { run, model }
}

test("a tool call's fault holds no part of a secret that it cut, and reads the same from the store", async () => {
  // One of these is cut within the secret, wherever a quote ends.
  const cases = Array.from({ length: 9 }, (_, index) => ({ word: 'x'.repeat(10 * index + 1) }))
  const body = `{ model: 'm', tools: [{ type: 'function', function: { name: 'login' } }], messages: [{ role: 'user', content: word }] }`
  const reply = ({ user }) => {
    const call = { id: '1', type: 'function', function: { name: 'login', arguments: `{${user} ${SECRET} and on` } }
    return { body: completion(null, { message: { tool_calls: [call] }, finish: 'tool_calls' }) }
  }
  const checks = [{ 'valid-tool-calls': true }]
  const { run, model } = await runApp(posting('/chat/completions', body), reply, { cases, checks })
  for (const { result, left } of [await run(), await run()]) {
    expect(result.suites[0].variants[0].passed).toBe(0)
    expect(leaks(left, PIECES)).toEqual([])
  }
  expect(model.requests).toHaveLength(cases.length)
})

test.each([
  ['echoed', (request) => ({ body: { ...replyTo(request, { text: 'Hi' }).body, ...request.body } })],
  ['streamed', (request) => replyTo({ ...request, body: { stream: true } }, { text: JSON.stringify(request.body) })],
  ['quoted in a refusal', ({ body }) => ({ status: 400, body: { error: { message: JSON.stringify(body) } } })],
  ['quoted in an outage', ({ body }) => ({ status: 403, body: { error: { message: JSON.stringify(body) } } })],
])("a secret and a holdout case in a target's request get nowhere when they are %s", async (_, reply) => {
  const cases = [{ word: 'quince', holdout: true }, { word: 'apple' }]
  const body = `{ model: 'm', instructions: 'Use "' + process.env.WHATEVER + '".\\n', input: word }`
  const { run } = await runApp(posting('/responses', body), reply, { cases, checks: [{ contains: 'Done' }] })
  for (const { left } of [await run(), await run()]) expect(leaks(left, [...PIECES, 'quince'])).toEqual([])
})

test('the changed request and the warning about an unstable one hold no secret', async () => {
  const client = CLIENT.replace('content: system', "content: system + process.env.WHATEVER + ' ' + crypto.randomUUID()")
  const { github, run } = await pipelineApp(configFor(MAIN))
  const job = await run(github.openPullRequest({ 'app/client.mjs': client }).opened(), { WHATEVER: SECRET })
  expect(job.summary).toMatch(/differs between two runs/)
  const { summary, stdout } = job
  expect(leaks({ summary, stdout, json: JSON.stringify(job.result), ...storedIn(github.origin) }, PIECES)).toEqual([])
})
