import type { Environment } from '../../core/environment.js'
import { readVariable, VENDORS, type Vendor } from '../../providers/vendors.js'

// An address here is `host:port`, or the path of a socket.

const hostOf = (address: string) => address.replace(/:\d+$/, '').replace(/[[\]]/g, '')

export function addressOf({ hostname, port, protocol }: URL): string {
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`
}

/** On this machine or its private network, where a workflow may have started it. */
export function isNearby(address: string): boolean {
  return /^(\/|[^.:]*$|::1$|0\.0\.0\.0$|(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))\.)|\.(localhost|internal)$/.test(
    hostOf(address),
  )
}

export const namedAddress = ({ urlVariable, defaultUrl }: Vendor, env: Environment): URL | null =>
  URL.parse(readVariable(env, urlVariable) ?? defaultUrl(env) ?? '')

/** The vendors whose own host this is, or whose variable names it. */
export function vendorAt(address: string, env: Environment): string[] {
  const alike = (one: string) => one.replace(/^(localhost|\[?::1\]?):/, '127.0.0.1:')
  return Object.entries(VENDORS).flatMap(([name, vendor]) => {
    const named = namedAddress(vendor, env)
    return vendor.hosts.test(hostOf(address)) || (named && alike(addressOf(named)) === alike(address)) ? [name] : []
  })
}

export const isModelServer = (address: string, env: Environment): boolean => vendorAt(address, env).length > 0
