/** How much of a refusal is remembered after each further call. Three close together pass `AT_THE_LIMIT`. */
const FADE = 0.85
const AT_THE_LIMIT = 2.4
const NEAR_THE_LIMIT = 1.3
const FIRST_PAUSE_MS = 250
/** Their sum outlasts a limit that resets each minute. */
const MAX_FRUITLESS_PAUSES = 8
/** What a pause has saved up is spent at this multiple of the rate, so that a wrong guess costs few refusals. */
const CATCH_UP = 3

/**
 * Learns a rate limit from 429s alone. A stray one changes nothing. Several close together pause all calls, and what was
 * accepted between two such moments gives the rate, which then creeps up for as long as nothing is refused.
 */
export class LearnedRate {
  /** Calls per millisecond. */
  private rate = Infinity
  private burst = 0
  private dueAt = 0
  private notBefore = 0
  private sent = 0
  private refused = 0
  private lastRefused = 0
  private pressure = 0
  private measuredFrom: { at: number; accepted: number } | undefined
  /** Calls up to this number were on their way when the last pause began. */
  private pausedAfter = 0
  private fruitlessPauses = 0

  /** The provider has refused everything for as long as it is worth waiting. */
  get hopeless(): boolean {
    return this.fruitlessPauses > MAX_FRUITLESS_PAUSES
  }

  waitAt(now: number): number {
    return Math.max(this.dueAt, this.notBefore) - now
  }

  onSent(now: number): void {
    this.sent++
    this.measuredFrom ??= { at: now, accepted: 0 }
    if (this.rate === Infinity) return
    const clean = this.sent - Math.max(this.lastRefused, this.pausedAfter)
    this.rate *= 1 + Math.min(0.05, clean * 0.0002)
    this.dueAt = Math.max(this.dueAt, now - this.burst / this.rate) + 1 / this.rate
    // Timers fire late, and at high rates several calls fall due within one tick.
    this.notBefore = Math.max(this.notBefore, now - 4) + 1 / (this.rate * CATCH_UP)
  }

  onAnswered(): void {
    this.fruitlessPauses = 0
  }

  /** `number` counts the calls sent, from 1. True when this refusal begins a pause. */
  onRefused(number: number, waitMs: number | undefined, now: number): boolean {
    this.refused++
    if (number <= this.pausedAfter) {
      if (this.measuredFrom) this.measuredFrom.accepted--
      return false
    }
    this.pressure = this.pressure * FADE ** Math.abs(number - this.lastRefused) + 1
    this.lastRefused = number
    const fruitless = this.pausedAfter > 0 && number === this.pausedAfter + 1
    if (this.pressure < AT_THE_LIMIT && !fruitless) {
      if (this.pressure > NEAR_THE_LIMIT) this.rate *= 0.93
      return false
    }

    if (fruitless) this.fruitlessPauses++
    else this.measure(now)
    const backoff = FIRST_PAUSE_MS * 2 ** this.fruitlessPauses
    this.notBefore = now + (waitMs === undefined ? backoff : Math.max(waitMs, backoff / 8))
    this.dueAt = now
    this.pausedAfter = this.sent
    this.pressure = 0
    return true
  }

  private measure(now: number): void {
    const from = this.measuredFrom ?? { at: now, accepted: 0 }
    const accepted = Math.max(1, this.sent - this.refused - from.accepted)
    if (this.rate === Infinity) {
      // The first stretch drew on a reserve, so it gives only a guess. Few limits count over less than a second.
      this.burst = accepted
      this.rate = Math.max(accepted, 4) / Math.max(1000, now - from.at)
    } else this.rate = Math.max(accepted / (now - from.at + 1), this.rate / 16)
    this.measuredFrom = { at: now, accepted: this.sent - this.refused }
  }
}
