import type { Answer } from '../core/answer.js'
import type { Environment } from '../core/environment.js'
import { CallError, type Failure } from '../core/errors.js'
import type { Model } from '../core/model.js'
import { getOrCreate, memoised, once } from '../primitives/scheduling.js'
import { createMask } from '../secrets/mask.js'
import type { JsonObject } from '../text/json.js'
import { type Attempt, type AttemptOptions, attempt } from './attempt.js'
import { estimateInputTokens, listedPrices, priceAnswer } from './cost.js'
import { createHttpClient } from './http-client.js'
import { Endpoint } from './pacing/endpoint.js'
import { respell } from './respell.js'
import { capturedRoute, type Route, routeTo } from './route.js'
import { watchShutdowns } from './shutdown.js'
import { isVendorsOwn } from './vendors.js'
import type { WireRequest } from './wire-request.js'

export interface Providers {
  /**
   * Queues under the endpoint's pacing, retries, and rejects only with a CallError. `urgent` calls go to the front.
   * `onText` gets the text as it arrives, and from the start again when an attempt fails part way.
   */
  call(request: WireRequest, options?: { urgent?: boolean; onText?: AttemptOptions['onText'] }): Promise<Answer>
  close(): Promise<void>
}

export interface ProviderOptions {
  env: Environment
  /** Calls at once for each endpoint. Undefined lets the pacing find it. */
  concurrency?: number
  signal: AbortSignal
  /** Gets one entry for each attempt, without credentials. */
  log?(entry: JsonObject): void
  warn?(text: string): void
}

/** What is known about calling one model with one set of settings. */
interface ModelConnection {
  route: Route
  /** Equal for calls that are made with one key. */
  key: string
  /** What the server said when it asked for requests in another form. */
  refusals?: string
}

const CANCELLED: Failure = { kind: 'cancelled', message: 'The run was stopped before this call was answered.' }

export function createProviders({ env, concurrency, signal, log, warn }: ProviderOptions): Providers {
  const client = createHttpClient()
  const askForShutdown = watchShutdowns(client, warn)
  const endpoints = new Map<string, Endpoint>()
  let closed: Promise<void> | undefined

  function close(): Promise<void> {
    signal.removeEventListener('abort', close)
    for (const endpoint of endpoints.values()) endpoint.close(CANCELLED)
    closed ??= client.destroy()
    return closed
  }
  signal.addEventListener('abort', close)

  const connectionOf = memoised(
    (model: Model): ModelConnection => ({ route: routeTo(model, env), key: model.apiKeyEnv ?? '' }),
  )
  const knownMask = once(() => createMask(env))

  function destinationOf(request: WireRequest): ModelConnection {
    if (request.kind !== 'captured') return connectionOf(request.model)
    const route = capturedRoute(request, env, knownMask())
    return { route, key: `sent ${route.key}` }
  }

  async function send(request: WireRequest, destination: ModelConnection, options: AttemptOptions): Promise<Attempt> {
    const sent = respell(request, destination.refusals)
    const result = await attempt(sent, options)
    if ('answer' in result) {
      // While the call holds its place, so that answers do not pile up unsaved behind the loading price table.
      result.answer.cost = await priceAnswer(request.model, result.answer)
      await askForShutdown(request.model, destination.route, result.headers)
      return result
    }
    const { fault } = result
    if (!fault.retry && respell(sent, fault.message) !== sent) {
      destination.refusals = `${destination.refusals ?? ''}\n${fault.message}`
      return send(request, destination, options)
    }
    return result
  }

  return {
    async call(request, { urgent = false, onText } = {}) {
      if (closed || signal.aborted) throw new CallError(CANCELLED.kind, CANCELLED.message)
      const { model } = request
      const destination = destinationOf(request)
      const { route, key } = destination
      const open = () => new Endpoint({ concurrency, mayQueue: !isVendorsOwn(model) })
      // The price table loads while the model is at work.
      const onSent = () => {
        if (!model.price) void listedPrices(model, model.name)
      }
      return getOrCreate(endpoints, model.baseUrl, open).submit({
        shares: { key, model: `${key} ${request.kind} ${model.api} ${model.name}`, settings: model },
        urgent,
        tokens: estimateInputTokens(request),
        attempt: (mayBeQueued) => send(request, destination, { client, route, mayBeQueued, onSent, onText, log }),
      })
    },
    close,
  }
}
