import type { Environment } from '../core/environment.js'
import { CallError } from '../core/errors.js'
import type { Model } from '../core/model.js'
import type { CapturedRequest } from '../core/request.js'
import { createMask, HIDDEN, type Mask } from '../secrets/mask.js'
import { type ProxySetting, proxyFor } from './proxy.js'
import { isVendorsOwn, readVariable, VENDORS, vendorNamed } from './vendors.js'

/** How to reach one model. Credentials go no further than this. */
export interface Route {
  origin: string
  headers: Record<string, string>
  proxy?: ProxySetting
  /** False when the request carries no key. */
  hasKey: boolean
  mask: Mask
  /** Hides only the key, where that is no secret that the rest of promptgate knows of. */
  hideKey?: Mask
}

const unavailable = (message: string): CallError => new CallError('unavailable', message)

const lacking = ({ id }: Model, variable?: string) =>
  unavailable(`${id} needs ${variable}, which is not set. In a workflow, pass it from a secret under "env".`)

/** Shorter ones are stand-ins, such as `ollama`, and may be ordinary words. */
const SHORTEST_KEY = 16

/** With the application's own headers, whose key may come from anywhere. `known` masks the environment's secrets. */
export function capturedRoute(request: CapturedRequest, env: Environment, known: Mask): Route & { key: string } {
  const { url: address, headers } = request.outgoing(request.body)
  const url = new URL(address)
  const sent = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'].map((name) => headers[name])
  const key = [...sent, url.searchParams.get('key')].find(Boolean)?.replace(/^Bearer\s*/i, '') ?? ''
  if (!key && isVendorsOwn(request.model)) throw lacking(request.model, request.model.apiKeyEnv)
  const isUnknown = key.length >= SHORTEST_KEY && known(key) === key
  const hideKey = isUnknown ? (text: string) => text.replaceAll(key, HIDDEN) : undefined
  const mask = hideKey ? (text: string) => known(hideKey(text)) : known
  return { origin: url.origin, headers, proxy: proxyFor(url, env), hasKey: key !== '', mask, hideKey, key }
}

/** Throws a CallError when the environment lacks something. */
export function routeTo(model: Model, env: Environment): Route {
  const vendor = vendorNamed(model.provider)
  if (model.baseUrl === '') {
    throw unavailable(`${model.id} has no endpoint. Set ${vendor?.urlRemedy}, or give it a "base-url".`)
  }
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    // Without this header, a server may choose any compression.
    'accept-encoding': 'identity',
    'user-agent': 'promptgate',
  }
  if (model.api === 'messages') headers['anthropic-version'] = '2023-06-01'

  const read = (variable: string, needed: boolean, value = readVariable(env, variable)) => {
    if (value === undefined && needed) {
      throw lacking(model, vendor?.keyVariables.includes(variable) ? vendor.keyVariables.join(' or ') : variable)
    }
    if (value && /[^\x20-\x7e]/.test(value)) {
      throw unavailable(`${variable} holds a line break or another character that cannot be sent. Set it again.`)
    }
    return value ?? ''
  }

  const { apiKeyEnv } = model
  const hasUsualKey = vendor?.keyVariables.includes(apiKeyEnv ?? '')
  // A local server or a gateway may need no key, unless the config names one for it.
  const key = apiKeyEnv && read(apiKeyEnv, isVendorsOwn(model) || !hasUsualKey)
  if (key) Object.assign(headers, keyHeader(model, key))
  const listed = (hasUsualKey && vendor?.headersVariable) || ''
  for (const [, header = '', value] of env[listed]?.matchAll(/^\s*([\w-]+) *:(.*)$/gm) ?? []) {
    headers[header.toLowerCase()] = read(listed, false, value?.trim())
  }
  for (const [header, variable] of Object.entries(model.headersEnv ?? {})) headers[header] = read(variable, true)

  const url = new URL(model.baseUrl)
  return {
    origin: url.origin,
    headers,
    proxy: proxyFor(url, env),
    hasKey: Boolean(key),
    mask: createMask(env),
  }
}

function keyHeader({ provider, api, apiKeyEnv }: Model, key: string): Record<string, string> {
  // An Entra token is a JWT, whichever variable holds it.
  const isEntra = apiKeyEnv === VENDORS.azure?.tokenVariable || key.startsWith('eyJ')
  if (provider === 'azure' && !isEntra) return { [api === 'messages' ? 'x-api-key' : 'api-key']: key }
  if (provider === 'anthropic' && api === 'messages' && apiKeyEnv !== 'ANTHROPIC_AUTH_TOKEN')
    return { 'x-api-key': key }
  return { authorization: `Bearer ${key}` }
}
