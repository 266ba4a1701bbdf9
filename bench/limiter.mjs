/**
 * A provider's rate limit: `rate` units a second, of which `burst` can be spent at once. It refills steadily, or with
 * `fixed` all at once every `burst / rate` seconds.
 */
export function createLimiter({ rate, burst = rate, fixed = false }) {
  const perMs = rate / 1000
  const windowMs = burst / perMs
  let level = burst
  let last = performance.now()
  return {
    limit: burst,
    take(amount) {
      const now = performance.now()
      if (!fixed) level = Math.min(burst, level + (now - last) * perMs)
      else if (Math.floor(now / windowMs) > Math.floor(last / windowMs)) level = burst
      last = now
      const allowed = level >= amount
      if (allowed) level -= amount
      const resetMs = fixed ? windowMs - (now % windowMs) : (burst - level) / perMs
      const retryMs = fixed ? resetMs : (amount - level) / perMs
      return { allowed, remaining: Math.floor(level), resetMs: Math.ceil(resetMs), retryMs: Math.ceil(retryMs) }
    },
  }
}
