// A Chat Completions server on loopback, for benchmarks. Its first line of output is its base URL.
// GET /stats gives its counts; POST /reset gives them too, and starts the counts, limits and errors afresh.
import { hash } from 'node:crypto'
import { createServer } from 'node:http'
import { parseArgs } from 'node:util'
import { prose } from './prose.mjs'
import { simulatedProvider } from './simulated-provider.mjs'

const OPTIONS = {
  port: 'the port; by default a free one',
  latency: 'milliseconds for each reply',
  jitter: 'how far the latency varies either way, from 0 to 1',
  rate: 'the limit, in requests a second',
  burst: 'requests that may come at once; by default the rate',
  'token-rate': 'the limit, in tokens a second',
  'token-burst': 'tokens that may come at once; by default the token rate',
  window: '"steady" (the default) refills limits all the time, "fixed" all at once',
  'limit-headers': '"on" (the default) or "off": the x-ratelimit headers',
  'retry-after': 'what a 429 says: "seconds" (the default), "ms" or "none"',
  'error-rate': 'the share of requests that get a 500 or 529, from 0 to 1',
  seed: 'for the errors and the jitter',
  slots: 'requests that are worked on at once; the rest queue',
  reply: 'the text of every reply',
  'reply-bytes': 'pads the default reply to this size',
  prose: 'replies with this many bytes of made-up words, different for each request',
  'chunk-bytes': 'text in each event, when a request asks for a stream; by default 16',
}

const { values } = parseArgs({
  options: {
    help: { type: 'boolean' },
    ...Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, { type: 'string' }])),
  },
})
if (values.help) {
  for (const [name, meaning] of Object.entries(OPTIONS)) console.log(`--${name.padEnd(14)} ${meaning}`)
  process.exit()
}
const number = (name) => (values[name] === undefined ? undefined : Number(values[name]))

const behaviour = {
  latency: number('latency'),
  jitter: number('jitter'),
  rate: number('rate'),
  burst: number('burst'),
  tokenRate: number('token-rate'),
  tokenBurst: number('token-burst'),
  fixed: values.window === 'fixed',
  limitHeaders: values['limit-headers'] !== 'off',
  retryAfter: values['retry-after'],
  errorRate: number('error-rate'),
  seed: number('seed'),
  slots: number('slots'),
}
let provider = simulatedProvider(behaviour)
let replies = 0

const answer = { issue: 'refund', order_id: null }
const padding = (number('reply-bytes') ?? 0) - JSON.stringify({ ...answer, note: '' }).length
const usualContent =
  values.reply ?? JSON.stringify(padding > 0 ? { ...answer, note: ''.padEnd(padding, 'and so on ') } : answer)
const pieces = new RegExp(`.{1,${number('chunk-bytes') ?? 16}}`, 'gsu')

function sendJson(response, status, body, headers) {
  const text = JSON.stringify(body)
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
    ...headers,
  })
  response.end(text)
}

async function complete(text, response) {
  const { model, stream } = JSON.parse(text)
  const content = values.prose ? prose(number('prose'), hash('sha256', text, 'buffer').readUInt32LE()) : usualContent
  const [input, output] = [Math.ceil(text.length / 4), Math.ceil(content.length / 4)]
  const { status, headers } = await provider.handle(input + output)
  if (status !== 200) {
    const type = status === 429 ? 'rate_limit_exceeded' : 'server_error'
    return sendJson(response, status, { error: { message: `Simulated ${type}`, type } }, headers)
  }

  const head = { id: `chatcmpl-${++replies}`, created: Math.floor(Date.now() / 1000), model }
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output }
  if (!stream) {
    const choices = [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content } }]
    return sendJson(response, 200, { ...head, object: 'chat.completion', choices, usage }, headers)
  }
  const event = (fields) =>
    response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`)
  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers })
  for (const piece of content.match(pieces) ?? [])
    event({ choices: [{ index: 0, delta: { content: piece }, finish_reason: null }] })
  event({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }] })
  event({ choices: [], usage })
  response.end('data: [DONE]\n\n')
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const chunks = []
  request.on('data', (chunk) => chunks.push(chunk))
  request.on('end', () => {
    if (request.url.endsWith('/chat/completions')) {
      const refuse = ({ message }) => sendJson(response, 400, { error: { message } })
      return complete(Buffer.concat(chunks).toString(), response).catch(refuse)
    }
    if (!/\/(stats|reset)$/.test(request.url)) return sendJson(response, 404, { error: { message: 'No such path' } })
    sendJson(response, 200, provider.counts)
    if (request.url.endsWith('/reset')) provider = simulatedProvider(behaviour)
  })
})
server.listen({ port: number('port') ?? 0, host: '127.0.0.1', backlog: 4096 }, () => {
  console.log(`http://127.0.0.1:${server.address().port}/v1`)
})
