import { request as send } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { serve } from '../support/model-server.js'

const JSON_TYPE = { 'content-type': 'application/json' }
const GARBAGE = ['<html><h1>Gateway</h1></html>', Buffer.from([0x1f, 0x8b, 0xff, 0, 0xfe]), '{}', 'null', '[[', '"ok"']
const SERVER_ERROR = JSON.stringify({ error: { message: 'The server had an error.', type: 'server_error' } })
/** They say that no later call can work, and yet the next run finds all well. */
const REFUSALS = [
  [429, { code: 'insufficient_quota', message: 'No credit left.' }],
  [401, { code: 'invalid_api_key', message: 'Unknown key.' }],
  [403, { message: 'Blocked by the gateway.' }],
  [404, { message: 'No route.' }],
]

const chosen = (items, share) => items[Math.floor(items.length * share)]
const part = (bytes, share) => bytes.subarray(0, Math.floor(bytes.length * share))

/** Faults in place of the server's reply. */
const INSTEAD = {
  reset: (response) => response.socket.resetAndDestroy(),
  'late-reset': (response) => setTimeout(() => response.destroy(), 200),
  stall() {},
  empty: (response) => response.writeHead(200, JSON_TYPE).end(),
  garbage: (response, share) => response.writeHead(200, JSON_TYPE).end(chosen(GARBAGE, share)),
  'error-in-200': (response) => response.writeHead(200, JSON_TYPE).end(SERVER_ERROR),
  'error-in-stream': (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: {"choices":[{"index":0,"delta":{"content":"n"}}]}\n\ndata: ${SERVER_ERROR}\n\ndata: [DONE]\n\n`),
  refusal(response, share) {
    const [status, error] = chosen(REFUSALS, share)
    response.writeHead(status, JSON_TYPE).end(JSON.stringify({ error }))
  },
  429: (response, share) =>
    response
      .writeHead(429, { ...JSON_TYPE, ...(share < 0.7 && { 'retry-after': '0.05' }) })
      .end('{"message":"Slow down"}'),
}

/** Faults after the server has done its work. */
const AFTERWARDS = {
  'lost-reply': (response) => response.writeHead(502, JSON_TYPE).end(SERVER_ERROR),
  'cut-upload': (response) => response.destroy(),
  cut: (response, share, { status, headers, body }) =>
    response.writeHead(status, headers).write(part(body, share), () => response.destroy()),
  // The transport ends in good order, so only the content shows what is missing.
  short: (response, share, { status, headers, body }) => response.writeHead(status, headers).end(part(body, share)),
  'stall-in-body': (response, share, { status, headers, body }) =>
    response.writeHead(status, headers).write(part(body, share)),
}

async function forward(url, { method, headers: { 'transfer-encoding': _, ...headers } }, body, extraHeaders) {
  const reply = await new Promise((resolve, reject) => {
    const options = { method, headers: { ...headers, ...extraHeaders, 'content-length': body.length }, agent: false }
    send(url, options, resolve).on('error', reject).end(body)
  })
  const type = reply.headers['content-type']
  return { status: reply.statusCode, headers: type ? { 'content-type': type } : {}, body: await buffer(reply) }
}

/**
 * Stands in front of the loopback server at `target`. Each request asks `proxy.next(body)` for a fault, and
 * `proxy.delivered` counts the replies that were passed on whole.
 */
export async function faultyProxy(target, extraHeaders = {}) {
  const open = new Set()
  const forwarding = new Set()
  const proxy = {
    url: '',
    next: (_body) => undefined,
    delivered: 0,
    /** Hangs up on what is stalled, and waits for the server to finish what it has begun. */
    async settle() {
      for (const response of open) response.destroy()
      await Promise.allSettled(forwarding)
    },
  }

  async function relay(request, response) {
    const body = await buffer(request)
    const { kind, share } = proxy.next(body) ?? {}
    if (INSTEAD[kind]) return INSTEAD[kind](response, share)
    if (Number(kind)) return response.writeHead(Number(kind), JSON_TYPE).end(SERVER_ERROR)
    const sent = kind === 'cut-upload' ? part(body, share) : body
    const pending = forward(`${target}${request.url}`, request, sent, extraHeaders)
    forwarding.add(pending)
    const reply = await pending.finally(() => forwarding.delete(pending))
    if (kind) return AFTERWARDS[kind](response, share, reply)
    proxy.delivered++
    response.writeHead(reply.status, reply.headers).end(reply.body)
  }

  proxy.url = await serve((request, response) => {
    open.add(response.on('close', () => open.delete(response)))
    relay(request, response).catch(() => response.destroy())
  })
  return proxy
}
