import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { replyTo, SIGNATURE } from '../capture/replies.js'
import { evaluate } from '../support/bundle.js'
import { serve } from '../support/model-server.js'
import { commit, git, temporaryRepository } from '../support/project.js'
import { localhostCertificate } from '../support/tls.js'
import { KEY, startTrainedModel } from './trained-model.js'

function installed(path) {
  const found = join(process.env.PROMPTGATE_CLIENTS ?? '', path)
  if (process.env.PROMPTGATE_CLIENTS && existsSync(found)) return found
  throw new Error(
    'The clients are missing. Run "scripts/fetch-clients.sh FOLDER" and set PROMPTGATE_CLIENTS to FOLDER.',
  )
}

function repositoryWith(target, cases, files) {
  const config = { suites: { app: { variants: { app: { target } }, cases } } }
  const { folder } = temporaryRepository({ '.gitignore': 'node_modules', 'promptgate.yaml': config, ...files })
  symlinkSync(installed('node_modules'), join(folder, 'node_modules'))
  git(folder, 'checkout', '-qb', 'change')
  return folder
}

const keys = (key) => ({ OPENAI_API_KEY: key, ANTHROPIC_API_KEY: key, GEMINI_API_KEY: key })

/** It calls the tool, and then repeats its result. Like the vendors, it wants its signatures back. */
async function toolModel() {
  const requests = []
  async function handle(request, response) {
    const body = await json(request)
    const sent = JSON.stringify(body)
    requests.push(sent)
    const result = /SHOUTED [\w-]+/.exec(sent)?.[0]
    const isUnsigned = result && !request.url.includes('chat') && !sent.includes(SIGNATURE.slice(0, 8))
    if (isUnsigned || !JSON.stringify(request.headers).includes(KEY)) return response.writeHead(403).end()
    const vector = Buffer.from(new Float32Array([1, 2]).buffer).toString('base64')
    const tool = { name: 'shout', input: { word: /word-\d+/.exec(sent)[0] } }
    const reply = request.url.endsWith('embeddings')
      ? { body: { data: [{ embedding: vector }], usage: { prompt_tokens: 1 } } }
      : replyTo({ url: request.url, body }, result ? { text: result } : { tool })
    response.writeHead(200, { 'content-type': 'application/json', ...reply.headers })
    response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body))
  }
  const certificate = await localhostCertificate()
  const url = await serve(handle)
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    NODE_EXTRA_CA_CERTS: certificate.file,
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  }
  return { requests, env, inCode: await certificate.secure(url) }
}

test.each([
  ['app.mjs', 'chat responses embeddings anthropic gemini ai-openai ai-anthropic ai-google'],
  [
    'app.py',
    'chat responses anthropic gemini gemini-async langchain-openai langchain-anthropic litellm-openai litellm-anthropic',
  ],
])('every client of %s is captured, and a refactor is checked with no call and no key', async (file, clients) => {
  const model = await toolModel()
  const cases = clients
    .split(' ')
    .flatMap((client) =>
      [false, true].flatMap((stream) => [undefined, model.inCode].map((base) => ({ client, stream, base }))),
    )
    .map((way, number) => {
      const word = `word-${number}`
      const checks = [{ 'tool-call': 'shout', arguments: { word } }, { 'valid-tool-calls': true }]
      const wanted =
        way.client === 'embeddings' ? { expected: '1,2' } : { expected: `SHOUTED ${word.toUpperCase()}`, checks }
      return { id: Object.values(way).join(' '), word, ...way, ...wanted }
    })
  const source = readFileSync(new URL(`clients/${file}`, import.meta.url), 'utf8')
  const folder = repositoryWith(file.endsWith('.py') ? { python: file } : { module: file }, cases, { [file]: source })
  const env = { ...model.env, PROMPTGATE_PYTHON: installed('python/bin/python') }

  const first = await evaluate(folder, ['run'], { ...env, ...keys(KEY) })
  const calls = cases.reduce((sum, { client }) => sum + (client === 'embeddings' ? 1 : 2), 0)
  expect(first.result.suites[0].variants[0].passed, first.markdown).toBe(cases.length)
  expect(first.result).toMatchObject({ calls: { made: calls }, notices: [] })
  expect(model.requests).toHaveLength(calls)

  commit(folder, { [file]: `${source}\n\n` })
  const { result, markdown } = await evaluate(folder, ['check', '--base', 'main'], { ...env, ...keys('') })
  expect(result, markdown).toMatchObject({ verdict: 'pass', calls: { made: 0 } })
  expect(result.suites[0].variants[0].passed).toBe(cases.length)
  expect(model.requests).toHaveLength(calls)
})

test("on the trained model, an application's refactor is free, and its dropped instruction is shown", async () => {
  const { url, stop } = await startTrainedModel()
  onTestFinished(stop)
  const app = (instruction) => ({
    'app.mjs': `import OpenAI from 'openai'
      const client = new OpenAI({ baseURL: '${url}/v1' })
      export default async ({ message }) => {
        const messages = [{ role: 'system', content: 'You work at a shop.\\n${instruction}' }, { role: 'user', content: message }]
        return client.chat.completions.stream({ model: 'smollm2', temperature: 0, max_tokens: 8, messages }).finalContent()
      }`,
  })
  const needed = app('Extract the order number from the message. Reply with only the number.')
  const cases = ['Order 1964 arrived broken.', 'My order 2458 never came.'].map((message) => ({
    message,
    expected: /\d+/.exec(message)[0],
  }))
  const folder = repositoryWith({ module: 'app.mjs' }, cases, needed)
  const check = () => evaluate(folder, ['check', '--base', 'main'], { OPENAI_API_KEY: KEY })
  expect((await check()).result.suites[0].variants[0].passed).toBe(2)

  commit(folder, { 'app.mjs': `// Tidied.\n${needed['app.mjs']}` })
  expect((await check()).result).toMatchObject({ verdict: 'pass', calls: { made: 0 } })

  commit(folder, app('Be kind.'))
  const { result, markdown } = await check()
  expect(result.verdict).toBe('fail')
  expect(markdown).toMatch(/app\.mjs:4.*\n- ?Extract the order number/s)
})
