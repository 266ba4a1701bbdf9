import { AsyncLocalStorage } from 'node:async_hooks'
import http, { type RequestOptions } from 'node:http'
import https from 'node:https'
import { urlToHttpOptions } from 'node:url'
import { CASE_HOOKS, type CaseHooks } from './case-hooks.js'

// Sends model calls to capture/capture.ts. python/promptgate_capture.py does the same.

const hooks: CaseHooks = { calling: new AsyncLocalStorage() }
const { env } = process

/** The addresses of calls that were left alone as the application's own, and so are no model calls that pass by. */
export const ownAddresses = new Set<string>()

/** Where this call goes instead. Undefined for one that is left alone. */
function rerouted(method: string, address: string, looksOwn: boolean): string | undefined {
  const { PROMPTGATE_CAPTURE: capture, PROMPTGATE_CAPTURE_PATTERN: pattern } = env
  const id = hooks.calling.getStore() ?? hooks.running ?? env.PROMPTGATE_CASE
  if (!capture || !pattern || id === '' || !URL.canParse(address)) return undefined
  const { href, origin, pathname, protocol, username } = new URL(address)
  const [rerouting, call] = [new RegExp(pattern), `${method.toUpperCase()} ${origin}${pathname}`]
  if (!/^https?:$/.test(protocol) || username || !rerouting.test(call)) return undefined
  if (looksOwn && !rerouting.test(`${call} own`)) {
    ownAddresses.add(origin + pathname)
    return undefined
  }
  // A base-URL variable has led it there already, but could not say which case is calling.
  const meant = href.startsWith(capture)
    ? href.slice(capture.length).replace(/^\/[^/]+\//, '')
    : href.replace('://', '/')
  return `${capture}/${id === undefined ? '-' : Buffer.from(id).toString('hex')}/${meant}`
}

const namesNoModel = (body: unknown) => (typeof body === 'string' || Buffer.isBuffer(body)) && !body.includes('"model"')

function hasOwnTrust({ ca, cert, pfx, rejectUnauthorized }: https.RequestOptions = {}): boolean {
  return Boolean(ca || cert || pfx) || rejectUnauthorized === false
}

export function rerouteCalls(): void {
  for (const owner of [globalThis, http]) Reflect.set(owner, CASE_HOOKS, hooks)

  globalThis.fetch &&= new Proxy(fetch, {
    apply(original, _, [input, init]: Parameters<typeof fetch>) {
      const request = typeof input === 'object' && 'url' in input ? input : undefined
      const to = rerouted(
        init?.method ?? request?.method ?? 'GET',
        request?.url ?? String(input),
        namesNoModel(init?.body),
      )
      if (!to) return original(input, init)
      // The application's dispatcher may lead to a proxy. A Request has no fields of its own to copy.
      const options = init instanceof Request ? init : { ...init, dispatcher: undefined }
      return original(request ? new Request(to, request) : to, options)
    },
  })

  // For node-fetch, axios and others.
  const { request } = http
  for (const [scheme, client] of [['http:', http] as const, ['https:', https] as const]) {
    client.request = new Proxy(client.request, {
      apply(original, self, args: unknown[]) {
        const url = typeof args[0] === 'string' || args[0] instanceof URL ? new URL(args[0]) : undefined
        const given = args.slice(url ? 1 : 0).find((arg) => typeof arg === 'object')
        const { protocol, hostname, host, port, path, agent, createConnection, ...rest }: RequestOptions = {
          ...(url && urlToHttpOptions(url)),
          ...given,
        }
        // A whole address as the path is a call through a proxy.
        const meant = path?.startsWith('/')
          ? `${scheme}//${hostname ?? host ?? 'localhost'}:${port ?? ''}${path}`
          : path
        const isPlain = !rest.socketPath && !Object.keys(rest.headers ?? {}).some((name) => /^upgrade$/i.test(name))
        const to =
          isPlain && meant
            ? rerouted(rest.method ?? 'GET', meant, [rest, Object(agent).options].some(hasOwnTrust))
            : undefined
        const callback = args.find((arg) => typeof arg === 'function') as undefined
        return to ? request(to, rest, callback) : Reflect.apply(original, self, args)
      },
    })
  }
}
