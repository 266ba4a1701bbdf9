import type { Comparison } from '../core/comparison.js'
import type { Outcome } from '../core/outcome.js'
import type { RepeatBudget, Suite } from '../core/suite.js'
import type { StoredScores } from './doubts/stored-scores.js'
import type { BaseSide, Plan } from './plan/plan.js'
import type { Row } from './row.js'
import type { Answered } from './score/answer-rows.js'

/** What a command gives the gate. Filters, shards, dry runs and refreshes all come in through this. */
export interface GateRun {
  mode: Outcome['mode']
  head: readonly Suite[]
  base: BaseSide
  select(plan: Plan): Plan
  answer(plan: Plan): Promise<Answered>
  scores: StoredScores
  repeatBudget: RepeatBudget
  /** A dry run or a shard makes no fresh call, and its verdict is not used. */
  onlyCollects?: boolean
  /** Why this run is not the one that was asked for, so that it cannot pass. Asked once all answers are in. */
  obstacles(): Promise<string[]>
  /** The fingerprints that a maintainer accepted, or `granted` when that happens in this very run. */
  acceptance?: readonly string[] | 'granted'
}

export interface Gated {
  /** With their holdout cases whole, for the store alone. */
  rows: Row[]
  acceptance?: 'accepted' | 'lapsed'
  comparison: Comparison
}
