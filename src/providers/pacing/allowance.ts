import { LONGEST_WAIT_MS, type Reading } from './limit-headers.js'

/** A call at the moment when it was sent, or a lane's totals so far. */
export interface Tally {
  /** Running totals, which include this call. Tokens are our estimate of the input. */
  requests: number
  tokens: number
  at: number
}

/** The weight that earlier readings keep in the estimate of what a call is charged. */
const MEMORY = 0.95

/**
 * Mirrors one limit that the provider reports: what remained at the last reading, less what was sent since.
 * A limit comes back either all at once, when it resets, or steadily until then. The first is the safe guess; the second
 * shows when the time to the reset grows as more is used.
 */
export class Allowance {
  private reading: Reading
  private sent: Tally
  private resetAt: number
  private limit: number
  private lowest: { used: number; resetMs: number } | undefined
  private steady = false
  private charged = 0
  private estimated = 0

  constructor(reading: Reading, sent: Tally, now: number) {
    this.reading = reading
    this.sent = sent
    this.resetAt = now + reading.resetMs
    this.limit = reading.limit ?? reading.remaining + 1
    this.noteShape()
  }

  update(reading: Reading, sent: Tally, now: number): void {
    if (sent.requests <= this.sent.requests) return
    const before = Math.min(this.limit, this.reading.remaining + this.refillPerMs() * (sent.at - this.sent.at))
    // Providers count tokens in their own ways, and other jobs may share the key.
    if (this.steady || reading.remaining <= before) {
      this.charged = this.charged * MEMORY + before - reading.remaining
      this.estimated = this.estimated * MEMORY + sent[reading.unit] - this.sent[reading.unit]
    }
    this.reading = reading
    this.sent = sent
    this.resetAt = now + reading.resetMs
    this.limit = reading.limit ?? Math.max(this.limit, reading.remaining + 1)
    this.noteShape()
  }

  /** The provider refused calls that this allowed. */
  distrust(): void {
    this.steady = false
    this.lowest = undefined
  }

  /** Milliseconds until the call that brings the totals to `next` fits; Infinity when only a newer reading can tell. */
  waitFor(next: Tally, idle: boolean): number {
    const { unit, remaining } = this.reading
    const scale = Math.max(unit === 'requests' ? 1 : 0.25, this.estimated > 0 ? this.charged / this.estimated : 1)
    const needed = (next[unit] - this.sent[unit]) * scale
    if (needed <= remaining) return 0
    const refill = this.refillPerMs()
    const readyAt = refill > 0 ? this.sent.at + (needed - remaining) / refill : this.resetAt
    const wait = readyAt - next.at
    if (needed <= this.limit && wait <= LONGEST_WAIT_MS) return wait
    if (!idle) return Infinity
    // No reading is on its way. Before a long wait, ask anyway: the provider's refusal says more than a silence.
    return this.resetAt - next.at > LONGEST_WAIT_MS ? 0 : this.resetAt - next.at
  }

  private refillPerMs(): number {
    const { remaining, resetMs } = this.reading
    return this.steady && resetMs > 0 ? (this.limit - remaining) / resetMs : 0
  }

  private noteShape(): void {
    const used = this.limit - this.reading.remaining
    const { resetMs } = this.reading
    if (this.lowest === undefined || used <= this.lowest.used) this.lowest = { used, resetMs }
    else if (this.lowest.resetMs > 0 && resetMs > this.lowest.resetMs * 1.5) this.steady = true
  }
}
