import type { Environment } from '../core/environment.js'
import { CallError } from '../core/errors.js'
import { readVariable } from './vendors.js'

export interface ProxySetting {
  /** May hold a password. */
  url: URL
  variable: string
}

/** The proxy for this address, by curl's rules. undici's own reader prints a warning and misses subdomains. */
export function proxyFor(target: URL, env: Environment): ProxySetting | undefined {
  const name = target.protocol === 'https:' ? 'https_proxy' : 'http_proxy'
  const variable = [name, name.toUpperCase()].find((spelling) => readVariable(env, spelling))
  const address = variable && readVariable(env, variable)
  const exempt = (readVariable(env, 'no_proxy') ?? readVariable(env, 'NO_PROXY') ?? '').toLowerCase().split(/[\s,]+/)
  if (!variable || !address || exempt.some((entry) => covers(entry, target))) return undefined
  const url = URL.parse(address.includes('://') ? address : `http://${address}`)
  if (url && /^https?:$/.test(url.protocol)) return { url, variable }
  throw new CallError('unavailable', `${variable} is not the address of an HTTP proxy. Correct it or unset it.`)
}

function covers(entry: string, { hostname, port, protocol }: URL): boolean {
  const domain = entry.replace(/^\*?\./, '')
  const names = [hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`]
  return (
    entry === '*' ||
    (domain !== '' && names.some((name) => `.${name}`.endsWith(`.${domain}`) || name === `[${domain}]`))
  )
}
