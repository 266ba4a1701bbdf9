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
/** A limit that resets all at once is only measured well over several of its periods. */
const PAUSES_MEASURED = 4
/** A measure comes out low when the limit lay unused meanwhile, so one pause leaves at least this share of the rate. */
const DEEPEST_CUT = 0.7
/** `retry-after` cannot name less than a second, so a wait of just that may be over much sooner. */
const ROUNDED_WAIT_MS = 1000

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
  /** Calls at the full rate since the last refusal. */
  private clean = 0
  private lastRefused = 0
  private latestRefused: number[] = []
  private strays = 0
  private startedAt: number | undefined
  /** The latest moments at which the limit was used up, with the calls accepted until each. */
  private marks: { at: number; accepted: number }[] = []
  private measuring = false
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
    if (this.measuring) this.measure()
    this.sent++
    this.startedAt ??= now
    if (this.rate === Infinity) return
    // A call that draws on what was saved up says nothing about the rate.
    const saved = (now - this.dueAt) * this.rate
    if (saved < 2) this.rate *= 1 + Math.min(0.05, ++this.clean * (this.guessing ? 0.004 : 0.0001))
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
      const mark = this.marks.at(-1)
      if (mark) mark.accepted--
      return
    }
    const paced = this.rate !== Infinity
    if (number > this.lastRefused + 2 && this.lastRefused > 0) this.strays++
    this.lastRefused = number
    this.clean = 0
    const run = paced ? RUN_WHILE_PACED : Math.min(LONGEST_RUN, RUN_WHILE_UNPACED + this.strays)
    const latest = [...this.latestRefused, number].slice(-run)
    this.latestRefused = latest

    if (paced && number === this.pausedAfter + 1) {
      this.fruitlessPauses++
      this.fruitlessMs += now - this.pausedAt
      this.pause(waitMs, now)
    } else if (latest.length === run && Math.max(...latest) - Math.min(...latest) <= run) {
      this.marks = [...this.marks, { at: now, accepted: this.sent - this.refused }].slice(-PAUSES_MEASURED)
      // Not before the pause is over, since more refusals are on their way.
      this.measuring = true
      this.pause(waitMs, now)
    } else this.rate *= 0.96
    this.guessing &&= !paced
    this.rate = Math.max(this.rate, this.leastRate)
  }

  private pause(waitMs: number | undefined, now: number): void {
    const backoff = FIRST_PAUSE_MS * 2 ** this.fruitlessPauses
    const vague = waitMs === undefined || (waitMs === ROUNDED_WAIT_MS && this.rate !== Infinity)
    this.notBefore = now + (vague ? backoff : Math.max(waitMs, backoff / 8))
    this.dueAt = now
    this.pausedAfter = this.sent
    this.pausedAt = now
    this.latestRefused = []
  }

  /** What was once accepted at a stretch is accepted again once the limit resets. */
  private get leastRate(): number {
    return this.burst / LONGEST_WAIT_MS
  }

  private measure(): void {
    const [from, to] = [this.marks[0], this.marks.at(-1)]
    if (!from || !to) return
    this.measuring = false
    if (from === to) {
      // The first stretch drew on a reserve, so it gives only a guess. Few limits count over less than a second.
      this.burst = Math.max(1, to.accepted)
      this.guessing = true
      this.rate = Math.max(this.burst, 10) / Math.max(1000, to.at - (this.startedAt ?? 0))
    } else {
      const measured = Math.max(1, to.accepted - from.accepted) / (to.at - from.at + 1)
      this.rate = Math.max(this.leastRate, measured, this.rate * DEEPEST_CUT)
    }
  }
}
