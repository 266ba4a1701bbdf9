import { createLimiter } from './limiter.mjs'

/**
 * The behaviour of a provider, without the HTTP: latency, limits, errors and a queue. `handle(tokens)` gives the status
 * and headers of one reply when it is due. server.mjs explains the options.
 */
export function simulatedProvider(options) {
  const { latency = 0, jitter = 0, errorRate = 0, slots = Infinity, burst, fixed } = options
  const { limitHeaders = true, retryAfter = 'seconds' } = options
  const limiters = Object.entries({
    requests: options.rate && createLimiter({ rate: options.rate, burst, fixed }),
    tokens: options.tokenRate && createLimiter({ rate: options.tokenRate, burst: options.tokenBurst, fixed }),
  }).filter(([, limiter]) => limiter)
  const counts = { requests: 0, answered: 0, rateLimited: 0, errors: 0, peakInFlight: 0 }
  const queue = []
  let inFlight = 0

  // Seeded, so that every client meets the same faults.
  let seed = options.seed ?? 1
  const random = () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
    return seed / 2 ** 32
  }

  async function handle(tokens) {
    counts.requests++
    const headers = {}
    for (const [unit, limiter] of limiters) {
      const { allowed, remaining, resetMs, retryMs } = limiter.take(unit === 'tokens' ? tokens : 1)
      if (limitHeaders) {
        headers[`x-ratelimit-limit-${unit}`] = String(limiter.limit)
        headers[`x-ratelimit-remaining-${unit}`] = String(remaining)
        headers[`x-ratelimit-reset-${unit}`] = `${resetMs}ms`
      }
      if (allowed) continue
      if (retryAfter !== 'none') headers['retry-after'] = String(Math.ceil(retryMs / 1000))
      if (retryAfter === 'ms') headers['retry-after-ms'] = String(retryMs)
      counts.rateLimited++
      return { status: 429, headers }
    }
    if (random() < errorRate) return { status: counts.errors++ % 2 ? 529 : 500, headers }

    counts.peakInFlight = Math.max(counts.peakInFlight, ++inFlight)
    if (inFlight > slots) await new Promise((resolve) => queue.push(resolve))
    if (latency > 0) await new Promise((resolve) => setTimeout(resolve, latency * (1 + jitter * (2 * random() - 1))))
    inFlight--
    queue.shift()?.()
    counts.answered++
    return { status: 200, headers }
  }

  return { handle, counts }
}
