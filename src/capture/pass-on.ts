import type { ServerResponse } from 'node:http'
import { Agent, ProxyAgent, stream } from 'undici'
import type { Environment } from '../core/environment.js'
import { proxyFor } from '../providers/proxy.js'
import type { Call } from './read-request.js'

/** Sends a call that is not captured to where it was meant for, and its reply back, both as they are. */
export async function passOn(method: string, { url, headers, body }: Call, response: ServerResponse, env: Environment) {
  const proxy = proxyFor(url, env)
  const dispatcher = proxy ? new ProxyAgent({ uri: proxy.url.href, proxyTunnel: false }) : new Agent()
  response.once('close', () => dispatcher.destroy())
  const options = { method: method as 'POST', headers, body, dispatcher, headersTimeout: 0, bodyTimeout: 0 }
  await stream(url, options, ({ statusCode, headers: { connection, ...replied } }) => {
    // The client would look for a relative address on our server.
    const isRedirect = statusCode >= 300 && typeof replied.location === 'string'
    if (isRedirect) replied.location = URL.parse(String(replied.location), url.href)?.href ?? replied.location
    return response.writeHead(statusCode, replied)
  })
}
