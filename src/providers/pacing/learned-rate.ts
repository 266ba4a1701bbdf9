import { LONGEST_WAIT_MS } from './limit-headers.js'

/** Unpaced calls that meet a limit are all refused, while stray 429s seldom come this many in a row. */
const RUN_WHILE_UNPACED = 5
const RUN_WHILE_PACED = 3
const LONGEST_RUN = 25
const FIRST_PAUSE_MS = 250
/** Their sum outlasts a limit that resets each minute. */
const MAX_FRUITLESS_PAUSES = 7
/** What a pause has saved up is spent at this multiple of the rate, so that a wrong guess costs few refusals. */
const CATCH_UP = 3

/**
 * Learns a rate limit from 429s alone. Several close together pause all calls, and what was accepted between two such
 * moments gives the rate, which then creeps up for as long as nothing is refused.
 */
export class LearnedRate {
  /** Calls per millisecond. */
  private rate = Infinity
  /** Nothing has been refused at this rate yet, so it may be far too low. */
  private guessing = false
  private burst = 0
  private dueAt = 0
  private notBefore = 0
  private sent = 0
  private refused = 0
  private lastRefused = 0
  private latestRefused: number[] = []
  private strays = 0
  private measuredFrom: { at: number; accepted: number } | undefined
  /** Calls up to this number were on their way when the last pause began. */
  private pausedAfter = 0
  private pausedAt = 0
  private fruitlessPauses = 0
  private fruitlessMs = 0

  /** The provider has refused everything for as long as it is worth waiting. */
  get hopeless(): boolean {
    return this.fruitlessPauses > MAX_FRUITLESS_PAUSES || this.fruitlessMs >= LONGEST_WAIT_MS
  }

  waitAt(now: number): number {
    return Math.max(this.dueAt, this.notBefore) - now
  }

  onSent(now: number): void {
    this.sent++
    this.measuredFrom ??= { at: now, accepted: 0 }
    if (this.rate === Infinity) return
    const clean = this.sent - Math.max(this.lastRefused, this.pausedAfter)
    this.rate *= 1 + Math.min(0.05, clean * (this.guessing ? 0.001 : 0.0001))
    this.dueAt = Math.max(this.dueAt, now - this.burst / this.rate) + 1 / this.rate
    // Timers fire late, and at high rates several calls fall due within one tick.
    this.notBefore = Math.max(this.notBefore, now - 4) + 1 / (this.rate * CATCH_UP)
  }

  onAnswered(): void {
    this.fruitlessPauses = 0
    this.fruitlessMs = 0
  }

  /** `number` counts the calls sent, from 1. */
  onRefused(number: number, waitMs: number | undefined, now: number): void {
    this.refused++
    if (number <= this.pausedAfter) {
      if (this.measuredFrom) this.measuredFrom.accepted--
      return
    }
    const paced = this.rate !== Infinity
    if (number > this.lastRefused + 2 && this.lastRefused > 0) this.strays++
    this.lastRefused = number
    const run = paced ? RUN_WHILE_PACED : Math.min(LONGEST_RUN, RUN_WHILE_UNPACED + this.strays)
    const latest = [...this.latestRefused, number].slice(-run)
    this.latestRefused = latest

    if (paced && number === this.pausedAfter + 1) {
      this.fruitlessPauses++
      this.fruitlessMs += now - this.pausedAt
      this.pause(waitMs, now)
    } else if (latest.length === run && Math.max(...latest) - Math.min(...latest) <= run) {
      this.measure(now)
      this.pause(waitMs, now)
    } else this.rate *= 0.96
    this.guessing &&= !paced
    // What was once accepted at a stretch is accepted again once the limit resets.
    this.rate = Math.max(this.rate, this.burst / LONGEST_WAIT_MS)
  }

  private pause(waitMs: number | undefined, now: number): void {
    const backoff = FIRST_PAUSE_MS * 2 ** this.fruitlessPauses
    this.notBefore = now + (waitMs === undefined ? backoff : Math.max(waitMs, backoff / 8))
    this.dueAt = now
    this.pausedAfter = this.sent
    this.pausedAt = now
    this.latestRefused = []
  }

  private measure(now: number): void {
    const from = this.measuredFrom ?? { at: now, accepted: 0 }
    const accepted = Math.max(1, this.sent - this.refused - from.accepted)
    if (this.rate === Infinity) {
      // The first stretch drew on a reserve, so it gives only a guess. Few limits count over less than a second.
      this.burst = accepted
      this.guessing = true
      this.rate = Math.max(accepted, 10) / Math.max(1000, now - from.at)
    } else this.rate = Math.min(this.rate, accepted / (now - from.at + 1))
    this.measuredFrom = { at: now, accepted: this.sent - this.refused }
  }
}
