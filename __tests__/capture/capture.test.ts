import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { createCaller } from '../../src/answers/caller.js'
import { createLedger } from '../../src/answers/ledger.js'
import { createSealing } from '../../src/answers/sealing.js'
import { openCapture } from '../../src/capture/capture.js'
import { fingerprintOf } from '../../src/core/fingerprint.js'
import { findSecrets } from '../../src/secrets/mask.js'
import { python } from '../code/support.js'
import { completion, modelServer } from '../support/model-server.js'
import { cleanEnvironment, temporaryFolder } from '../support/project.js'
import { replyTo } from './replies.js'

const SECRET = 'hunter2-hunter2-hunter2'

/** One run's capture, over the answers that an earlier one stored. */
async function capturing(variables, stored = new Map()) {
  const env = { ...cleanEnvironment, ...variables, DATABASE_PASSWORD: SECRET }
  const logged = []
  const caller = createCaller({ env, signal: new AbortController().signal, log: (entry) => logged.push(entry) })
  const ledger = createLedger(caller, createSealing(findSecrets(env)), { stored: [stored] })
  const ask = async (request, objection) => ledger.answer(`${fingerprintOf(request)}:0`, request, false, objection)
  const capture = await openCapture({ env, folders: [temporaryFolder()], askFor: () => ask })
  onTestFinished(() => Promise.all([capture.close(), caller.close()]))
  const post = (path, body, headers) =>
    fetch(capture.baseUrls('a').OPENAI_BASE_URL + path, { method: 'POST', body: JSON.stringify(body), headers })
  const run = async (...command) =>
    (await promisify(execFile)(command[0], command.slice(1), { env: { ...env, ...capture.environment() } })).stdout
  const kept = () => new Map(JSON.parse(JSON.stringify([...ledger.used])))
  return { capture, post, run, kept, logged }
}

const REQUESTS = [
  ['/chat/completions', { model: 'm', messages: [] }],
  ['/responses', { model: 'm', input: '' }],
  ['/messages', { model: 'm', messages: [] }],
].flatMap(([path, body]) => [
  [path, body],
  [path, { ...body, stream: true }],
])
REQUESTS.push(
  ['/models/m:generateContent', { contents: [] }],
  ['/models/m:streamGenerateContent?alt=sse', { contents: [] }],
)

test.each(REQUESTS)('%s %j is replayed byte for byte, and a secret in it is not stored', async (path, body) => {
  for (const said of [{ text: `Say "é😀"\n${SECRET}.` }, { tool: { name: 'login', input: { password: SECRET } } }]) {
    const sent = replyTo({ url: path, body }, said)
    const model = await modelServer(() => sent)
    const first = await capturing(model.env)
    const replies = [await first.post(path, body)]
    const [{ answer }] = (await first.capture.take('a')).events
    expect(answer).toMatchObject({ usage: { input: 1000, output: 100 }, text: said.text ?? '' })
    expect(answer.toolCalls?.[0].arguments).toEqual(said.tool?.input)
    expect(JSON.stringify([...first.kept()])).not.toMatch(/unter|r2-/)

    replies.push(await (await capturing(model.env, first.kept())).post(path, body))
    for (const reply of replies) {
      expect(await reply.text()).toBe(typeof sent.body === 'string' ? sent.body : JSON.stringify(sent.body))
      expect(reply.headers.get('content-type')).toBe(sent.headers['content-type'] ?? 'application/json')
    }
    expect(model.requests).toHaveLength(1)
  }
})

test('a reply that spells a secret by its tokens is not stored, and is asked for again', async () => {
  const logprobs = { content: SECRET.split('-').map((token) => ({ token, logprob: -1 })) }
  const model = await modelServer(() => ({ body: { choices: [{ message: { content: SECRET }, logprobs }] } }))
  const first = await capturing(model.env)
  await first.post(...REQUESTS[0])
  expect(JSON.stringify([...first.kept()])).not.toContain('hunter')
  expect(await (await (await capturing(model.env, first.kept())).post(...REQUESTS[0])).text()).toContain(SECRET)
})

test("the application's own key is sent, and is in no stored reply, error or log", async () => {
  const key = 'from-a-vault-0123456789'
  const model = await modelServer(({ headers, body }) =>
    body.model === 'm' ? headers.authorization : { status: 401, body: { error: { message: headers.authorization } } },
  )
  const { post, capture, kept, logged } = await capturing(model.env)
  for (const name of ['m', 'other'])
    await post('/chat/completions', { model: name, messages: [] }, { authorization: `Bearer ${key}` })
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${key}`)
  const calls = await capture.take('a')
  expect(calls.failure.kind).toBe('unavailable')
  expect(JSON.stringify([calls, calls.failure.message, [...kept()], logged])).not.toContain(key)
})

test("equal calls of one case get an answer each; the order of keys counts only among a schema's properties", async () => {
  const model = await modelServer(() => String(model.requests.length))
  const { post, capture } = await capturing(model.env)
  const ask = async (body) => (await (await post('/chat/completions', body)).json()).choices[0].message.content
  const body = { model: 'm', messages: [], schema: { properties: { a: 1, b: 1 } } }
  expect([await ask(body), await ask(body)]).toEqual(['1', '2'])
  await capture.take('a')
  expect(await ask({ schema: body.schema, ...body })).toBe('1')
  expect(await ask({ ...body, schema: { properties: { b: 1, a: 1 } } })).toBe('3')
})

test('a busy model is asked again, and a refusal of one request reaches the application as it came', async () => {
  const refusal = { error: { code: 'context_length_exceeded', message: 'Too long.' } }
  const busy = { status: 429, headers: { 'retry-after-ms': '1' } }
  const model = await modelServer(() => (model.requests.length === 1 ? busy : { status: 400, body: refusal }))
  const { post, capture } = await capturing(model.env)
  const reply = await post(...REQUESTS[0])
  expect([reply.status, await reply.json()]).toEqual([400, refusal])
  expect((await capture.take('a')).failure).toBeUndefined()
})

test('other calls are passed on, and named when they may be billed; a wrong path gets nothing', async () => {
  const model = await modelServer(({ url }) => ({ status: 201, body: { url } }))
  const { post, capture } = await capturing(model.env)
  const passed = await post('/files?limit=1', {})
  expect([passed.status, await passed.json()]).toEqual([201, { url: '/v1/files?limit=1' }])
  expect((await capture.take('a')).unseen).toEqual([])
  await post('/images/generations', { model: 'm' })
  expect((await capture.take('a')).unseen).toEqual([new URL(model.url).host])
  const guessed = capture.baseUrls('a').OPENAI_BASE_URL.replace(/[\da-f]{32}/, '0'.repeat(32))
  expect((await fetch(`${guessed}/models`)).status).toBe(404)
})

test.skipIf(!python)('the hooks reroute an address in code, and say which case is calling', async () => {
  const model = await modelServer(({ user }) => user)
  const { run, capture } = await capturing({})
  const url = `${model.url}/v1/chat/completions`
  await run(
    process.execPath,
    '-e',
    `const hooks = require('node:http')[Symbol.for('promptgate')]
    const body = (content) => JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
    hooks.calling.run('a/é', () => fetch(new Request('${url}', { method: 'POST', body: body('fetch') })))
    hooks.running = 'b'
    require('node:http').request('${url}', { method: 'POST' }, (reply) => reply.resume()).end(body('http'))`,
  )
  await run(
    python,
    '-Bc',
    `import json, promptgate_capture, concurrent.futures, urllib.request
def ask(text): urllib.request.urlopen("${url}", json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode())
ask("nobody's")
pool = concurrent.futures.ThreadPoolExecutor(1)
for case in ("a/é", "b"):
    promptgate_capture.calling.set(case)
    pool.submit(ask, "pool " + case).result()`,
  )
  const outputs = async (id) => (await capture.take(id)).events.map(({ output }) => output)
  expect(await Promise.all(['a/é', 'b', undefined].map(outputs))).toEqual([
    ['fetch', 'pool a/é'],
    ['http', 'pool b'],
    ["nobody's"],
  ])
})

test('a prompt that Ollama has cut is an error for the case', async () => {
  const usage = { prompt_tokens: 2050, completion_tokens: 1 }
  const model = await modelServer(() => ({ body: completion('Yes', { system_fingerprint: 'fp_ollama', usage }) }))
  const { capture, post } = await capturing(model.env)
  const ask = (times) => {
    const content = 'The parcel left the depot on Monday, late. '.repeat(times)
    return post('/chat/completions', { model: 'm', messages: [{ role: 'user', content }] })
  }
  expect([(await ask(150)).status, (await ask(1200)).status]).toEqual([200, 400])
  expect((await capture.take('a')).failure?.message).toMatch(/read only 2050 tokens.*OLLAMA_CONTEXT_LENGTH/)
})

test("a target's stored answer and its calls are not copied on with what has since become a secret", async () => {
  const old = { text: '', stop: 'end', latencyMs: 1, at: 1 }
  const toolCalls = [{ name: 'login', arguments: { password: SECRET } }]
  const stored = new Map([
    ['target:0', { ...old, captured: { calls: ['guilty', 'clean'], toolCalls } }],
    ['guilty:0', { ...old, toolCalls }],
    ['clean:0', old],
  ])
  const ledger = createLedger(undefined, createSealing(findSecrets({ DATABASE_PASSWORD: SECRET })), {
    stored: [stored],
  })
  const answer = await ledger.answer('target:0', { kind: 'target', target: { fingerprint: 'a' }, input: {} }, false)
  expect(answer.captured.toolCalls).toEqual(toolCalls)
  for (const key of ['guilty:0', 'clean:0']) await ledger.keep(key, false)
  expect([...ledger.used.keys()]).toEqual(['target:0', 'clean:0'])
  expect(JSON.stringify([...ledger.used])).not.toContain(SECRET)
})
