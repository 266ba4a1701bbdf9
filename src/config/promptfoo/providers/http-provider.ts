import { WOULD_RUN_HEAD } from '../../../code/programs/head-paths.js'
import { createTarget } from '../../../code/target.js'
import { CallError } from '../../../core/errors.js'
import { createMask } from '../../../secrets/mask.js'
import { isJsonObject, type Json, type JsonObject, mapTexts, parseJson } from '../../../text/json.js'
import { type ConfigNode, fileIn } from '../reading/config-node.js'
import type { Reading } from '../reading/reading.js'
import { withFiles } from '../reading/references.js'
import { type Compiled, type TemplateScope, variablesIn } from '../reading/renderer.js'
import { providerOptions } from '../reading/running.js'
import { codeFile, inlineCode, type UserCode } from '../reading/user-code.js'
import { targetCaller, targetVersion, toReport } from './code-providers.js'
import type { ProviderCaller } from './provider.js'

const KEYS = {
  known: /^(url|method|headers|body|queryParams|transformResponse|responseParser|maxRetries|timeout)$/,
  refused: /^(request|transformRequest|validateStatus|session\w*|auth|signatureAuth|tls|multipart|tools|tool_choice)$/,
}
/** These say that the call failed. Any other reply is the application's answer, as a guard's 400 is. */
const FAILED = /^(40[13458]|429|5\d\d)$/
/** In a worker, like the rest of the user's code, so that it has the same time limit and stops with the run. */
const FETCH = `const reply = await fetch(url, init).catch((error) => { throw new Error(error.cause?.code ?? 'no reply') })
return { status: reply.status, headers: Object.fromEntries(reply.headers), text: await reply.text() }`

function parserOf(entry: ConfigNode, reading: Reading): UserCode | undefined {
  const source = entry.text()?.trim()
  if (!source) return undefined
  if (fileIn(source)) return codeFile(source, 'get_transform', entry, reading)
  const isFunction = /^(async\s+)?(function\b|\([^)]*\)\s*=>)/.test(source)
  const body = isFunction ? `(${source})(json, text, context)` : source
  return inlineCode(body, ['json', 'text', 'context'], entry, reading)
}

const structured = (text: string): Json => (/^\s*[[{]/.test(text) ? (parseJson(text) ?? text) : text)
const textsOf = (value: Json) => Object.entries(value ?? {}).map(([key, text]): [string, string] => [key, String(text)])

/** A text that holds JSON is sent as that JSON. Variables that would break a body written as text are escaped. */
function jsonBody(body: Compiled<Json>, isText: boolean, subject: TemplateScope): string {
  const rendered = body.render(subject)
  if (!isText) return JSON.stringify(mapTexts(rendered, structured))
  if (parseJson(String(rendered)) !== undefined) return String(rendered)
  const fields = mapTexts(subject.fields, (text) => JSON.stringify(text).slice(1, -1)) as JsonObject
  return String(body.render({ ...subject, fields }))
}

/** `http`, `https` or an address: the user's application, behind a server that they have started. */
export async function httpCaller(id: string, entry: ConfigNode, reading: Reading): Promise<ProviderCaller> {
  const config = entry.get('config')
  reading.diagnostics.vetKeys(config, KEYS)
  for (const name of variablesIn(config.get('headers').value)) reading.keyVariables.add(name)
  const address = config.get('url').text() ?? id
  if (/^https?$/.test(address)) throw entry.error('this provider needs a "url" in its "config".')
  const compile = (value: Json) => reading.renderer.data(value, config.location, true)
  const url = await compile(address)
  const headers = await compile(config.get('headers').mapping())
  const query = await compile(config.get('queryParams').mapping())
  if (url.reads.some((name) => name !== 'env')) reading.privileged('an address from a test', config.get('url'))
  const writtenBody = withFiles(config.get('body'))
  const contentType = textsOf(config.get('headers').mapping()).find(([name]) => /^content-type$/i.test(name))?.[1]
  const isJson = contentType?.includes('json') ?? typeof writtenBody === 'object'
  const template = isJson && typeof writtenBody === 'string' ? structured(writtenBody) : writtenBody
  const body = await compile(template)
  const method = config.get('method').text()?.toUpperCase() ?? (writtenBody === null ? 'GET' : 'POST')
  const parser = parserOf(config.get('transformResponse').or(config.get('responseParser')), reading)
  const fetcher = inlineCode(FETCH, ['url', 'init'], entry, reading)
  const label = address.replace(/\/\/[^/]*@|\?.*/gs, (part) => (part.startsWith('//') ? '//' : ''))
  const servesOtherCode = reading.headCodeVersion && (await reading.headCodeVersion()) !== (await reading.codeVersion())

  async function send(fields: JsonObject, onTime: (ms: number) => void): Promise<JsonObject> {
    const subject = { id: label, fields, location: config.location }
    const target = URL.parse(String(url.render(subject)))
    if (!target) throw new CallError('unavailable', `${label} is not an address. Set the variables that it reads.`)
    for (const [name, value] of textsOf(query.render(subject))) target.searchParams.append(name, value)
    const sent = textsOf(headers.render(subject))
    const init: JsonObject = { method, headers: sent }
    if (method !== 'GET' && writtenBody !== null) {
      if (!contentType) sent.push(['content-type', `application/${isJson ? 'json' : 'x-www-form-urlencoded'}`])
      init.body = isJson ? jsonBody(body, typeof template === 'string', subject) : String(body.render(subject))
    }
    const options = { ...fetcher.options, ...providerOptions(fetcher.code, entry, reading), onTime }
    const reply = await reading.code.call(fetcher.code, [target.href, init], options).catch((error: unknown) => {
      if (!(error instanceof CallError)) throw error
      const [firstLine = ''] = error.message.split('\n')
      throw new CallError(error.kind, firstLine.replace(/^The inline JavaScript( threw Error:)?/, `${label} failed:`))
    })
    return isJsonObject(reply) ? reply : {}
  }

  const version = await targetVersion(id, { ...config.mapping(), body: writtenBody }, reading)
  const target = createTarget(label, version, async (input, onTime) => {
    if (servesOtherCode) {
      throw new CallError('unavailable', `Calling ${label} ${WOULD_RUN_HEAD}, as the repository's files have changed.`)
    }
    const { text = '', ...response } = await send(isJsonObject(input) ? input : {}, onTime)
    if (FAILED.test(String(response.status))) {
      const said = reading.mask(createMask(reading.env)(String(text))).slice(0, 300)
      throw new CallError('transient', `${label} answered ${response.status}: ${said}`)
    }
    const json = parseJson(String(text)) ?? null
    const result = parser
      ? await reading.code.call(parser.code, [json, text, { response }], parser.options)
      : json || text
    const isResponse = parser && isJsonObject(result) && ('output' in result || 'error' in result)
    return toReport(isResponse ? result : { output: result }, `The "transformResponse" of ${label}`)
  })
  // A test's variable must not stand in for the environment, which may say where the call goes.
  const reads = [url, headers, query, body].flatMap((part) => part.reads).filter((name) => name !== 'env')
  return targetCaller(target, ({ text }, { fields }) => ({
    ...Object.fromEntries(Object.entries(fields).filter(([name]) => reads.includes(name))),
    prompt: text,
  }))
}
