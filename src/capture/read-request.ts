import type { IncomingHttpHeaders } from 'node:http'
import { addressOf, vendorAt } from '../code/tracing/servers.js'
import type { Environment } from '../core/environment.js'
import type { Model } from '../core/model.js'
import type { CapturedRequest } from '../core/request.js'
import { getOrCreate } from '../primitives/scheduling.js'
import { asText } from '../providers/formats/wire-format.js'
import { isVendorsOwn, vendorNamed } from '../providers/vendors.js'
import { isJsonObject, MAX_ANSWER_DEPTH, nestsDeeperThan, parseJson } from '../text/json.js'
import { NO_KEY } from './variables.js'

/** A call as the application meant it. */
export interface Call {
  url: URL
  headers: Record<string, string>
  body: Buffer
}

/** Each format's path, and a field that its body must have: other services use these paths too. */
const SHAPES: [CapturedRequest['format'], path: RegExp, field: RegExp][] = [
  ['chat', /\/chat\/completions$/, /^messages$/],
  ['responses', /\/responses$/, /^(input|prompt|previous_response_id)$/],
  ['messages', /\/messages$/, /^messages$/],
  ['embeddings', /\/embeddings$/, /^input$/],
  ['gemini', /\/[^/]+\/[^/]+:(generateContent|streamGenerateContent)$/, /^contents$/],
  ['embeddings', /\/[^/]+\/[^/]+:(embedContent|batchEmbedContents)$/, /^(content|requests)$/],
]
const OF_ONE_HOP = /^(host|connection|keep-alive|content-length|transfer-encoding|te|upgrade|expect|proxy-.*)$/
const CHANGE_ANSWERS = ['anthropic-beta', 'anthropic-version', 'openai-beta']
/** Gateways pick the model or a stored prompt by such headers. Most others differ from call to call, or hold a key. */
const ROUTING_HEADER = /model|deployment|^x-portkey-(config|provider)$|^helicone-(prompt|target)/
const IN_ADDRESS = /^(alt|api-version)$/
const CREDENTIAL = /(?<!port)key|token|secret|sig|^code$/i
/** That of the vendors' own clients. */
const TIMEOUT_MS = 600_000

export function headersToSend(received: IncomingHttpHeaders): Record<string, string> {
  const headers = Object.entries(received).map(([name, value]) => [name, String(value)] as const)
  return Object.fromEntries(headers.filter(([name, value]) => !OF_ONE_HOP.test(name) && !value.endsWith(NO_KEY)))
}

/** Gives a way to read a call as a request to a model. It gives undefined for a call that cannot be replayed. */
export function requestReader(env: Environment): (call: Call) => CapturedRequest | undefined {
  const models = new Map<string, Model>()

  function modelAt(url: URL, baseUrl: string, name: string, format: CapturedRequest['format']): Model {
    const byFormat = format === 'messages' ? 'anthropic' : url.pathname.includes(':') ? 'gemini' : 'openai'
    const known = vendorAt(addressOf(url), env)
    // One gateway may stand behind several vendors' variables.
    const provider = known.includes(byFormat) ? byFormat : (known[0] ?? byFormat)
    const isFree = provider === 'ollama' && !isVendorsOwn({ provider, baseUrl }) && !/[:-]cloud$/.test(name)
    return {
      id: `${provider}:${name}`,
      provider,
      name,
      api: format === 'responses' || format === 'messages' ? format : 'chat',
      baseUrl,
      apiKeyEnv: vendorNamed(provider)?.keyVariables[0],
      params: {},
      stream: false,
      timeoutMs: TIMEOUT_MS,
      price: isFree ? { input: 0, output: 0 } : undefined,
    }
  }

  return ({ url, headers, body: bytes }) => {
    const [format, path, field] = SHAPES.find(([, path]) => path.test(url.pathname)) ?? []
    const text = format && bytes.toString()
    const body = text && parseJson(text)
    if (!format || !path || !isJsonObject(body) || !Object.keys(body).some((key) => field?.test(key))) return undefined
    const inPath = /\/([^/]+):\w+$|\/deployments\/([^/]+)/.exec(url.pathname)
    const name = inPath?.[1] ?? (asText(body.model) || inPath?.[2])
    // The server keeps a conversation's state, and a signature covers the body and the time.
    const isBound = body.conversation || body.background || headers.authorization?.startsWith('AWS4')
    if (!name || isBound || nestsDeeperThan(MAX_ANSWER_DEPTH, body)) return undefined

    const baseUrl = url.origin + url.pathname.replace(path, '')
    const settings = [...url.searchParams].filter(([key]) => IN_ADDRESS.test(key))
    const routing = [
      ...[...url.searchParams].filter(([key]) => !IN_ADDRESS.test(key) && !CREDENTIAL.test(key)),
      ...Object.entries(headers).filter(([key]) => ROUTING_HEADER.test(key) && !CREDENTIAL.test(key)),
    ]
    return {
      kind: 'captured',
      model: getOrCreate(models, `${format} ${baseUrl} ${name}`, () => modelAt(url, baseUrl, name, format)),
      format,
      url: `${url.origin}${url.pathname}${settings.length > 0 ? `?${new URLSearchParams(settings)}` : ''}`,
      settings: [...CHANGE_ANSWERS.map((header) => headers[header] ?? ''), ...routing.sort()].join(' '),
      body,
      repeat: 0,
      outgoing: (sent) => ({
        url: url.href,
        headers: { ...headers, 'accept-encoding': 'identity' },
        // Parsing may have rounded a number.
        text: sent === body && text ? text : JSON.stringify(sent),
      }),
    }
  }
}
