import type { Result, Trial } from './run.js'
import type { Case, Suite, Variant } from './suite.js'

export type Verdict = 'pass' | 'fail' | 'incomplete'

export type Change =
  | 'regressed'
  | 'flaky'
  | 'drifted'
  | 'unconfirmed'
  | 'fixed'
  | 'changed'
  | 'same'
  | 'added'
  | 'removed'
  | 'edited'
  | 'error'

/** In the message of a base's failure, it marks a checkout that was stopped from loading the work tree's code. */
export const WOULD_RUN_HEAD = "would run the head's code on the base side"

/** One case on one variant, answered and scored on each side that has it. */
export interface ScreenedCase {
  /** The head's case; the base's when it was removed. */
  case: Case
  head?: Result
  /** Undefined for an added, removed or edited case, and when there is no base. */
  base?: Result
  /** Set when there is a base variant, but this case has no like case to be compared with. */
  unpaired?: 'added' | 'removed' | 'edited'
  /** The request or the `extract` differs between the sides. Only such cases can be regressions. */
  changed: boolean
  /** The two sides' checks for this case differ. */
  checksChanged: boolean
  /**
   * The nth fresh answer of one side, scored anew, from n = 0. The same n gives the same trial in any later run, and no
   * other case shares it. Never rejects.
   */
  fresh(side: 'base' | 'head', n: number): Promise<Trial>
}

export interface ScreenedVariant {
  variant: Variant
  base?: Variant
  cases: ScreenedCase[]
}

export interface ScreenedSuite {
  suite: Suite
  base?: Suite
  variants: ScreenedVariant[]
  removedVariants: Variant[]
  /** Its prompt changed and none of its cases paired, so the base's prompt was run on the head's cases. */
  onHeadCases: boolean
}

/** What the fresh calls showed for one case. */
export interface Evidence {
  pairs: number
  basePassed: number
  headPassed: number
  /** The base could not be called: fresh head answers were held against its stored one. */
  headOnly: boolean
  /** For a drop in score without a flip, the score that counted as a pass. */
  passMark?: number
  /** One for each pair, and after them the first pair in which a call failed. */
  trials: { base?: Trial; head: Trial }[]
}

export interface ComparedCase {
  case: Case
  head?: Result
  base?: Result
  /** Undefined when the variant has no base. */
  change?: Change
  evidence?: Evidence
  /** One of the likeliest cases behind a confirmed drop across cases. */
  likely?: true
  /** The head's request or `extract` is not the base's: the case is changed, edited or added. */
  newRequest?: true
}

export interface Interval {
  low: number
  high: number
}

/** First trials only. Holdout cases count here. */
export interface Totals {
  passed: number
  /** Every case, scored or not. */
  total: number
  errors: number
  /** The mean over the scored cases. */
  score: number
  /** Wilson, 95%, over the scored cases. */
  interval: Interval
  /** With `trials: k` above 1: the cases that passed all k. */
  passedEveryTrial?: number
}

/** A paired difference in pass rate, from -1 to 1. */
export interface Difference extends Interval {
  value: number
  pairs: number
  /** First-trial flips in each direction. */
  worse: number
  better: number
}

export interface ComparedVariant {
  variant: Variant
  baseVariant?: Variant
  cases: ComparedCase[]
  totals: Totals
  /** Over the paired cases. */
  baseTotals?: Totals
  difference?: Difference
  /** How many paired cases have a changed request or `extract`. */
  changedRequests: number
  counts: Record<Change, number>
}

export interface Ranking {
  /** Best first. */
  order: string[]
  leader: string
  /** The leader beat every rival in a paired sign test. */
  winner: boolean
  /** The leader against each rival. */
  rivals: { name: string; difference: Difference; pValue: number }[]
  /** The fewest cases on which a leader could be shown to be the winner. */
  casesNeeded: number
}

export interface ComparedSuite {
  suite: Suite
  baseSuite?: Suite
  variants: ComparedVariant[]
  removedVariants: Variant[]
  /** With two variants or more. */
  ranking?: Ranking
}

/** Why a verdict is not a plain pass. Messages are plain text, may hold users' words, and never name a holdout case. */
export interface Ground {
  kind: 'regression' | 'drop' | 'net-loss' | 'limit' | 'incomplete'
  suite?: string
  message: string
  /** False when the suite only reports, the base misses the limit as well, or a maintainer accepted it. */
  gates: boolean
}

/** A change to how the PR is judged. The headline names these. */
export interface RuleChange {
  kind: 'checks' | 'policy' | 'limits' | 'quarantine' | 'suite-removed'
  suite: string
  /** Readable definitions, never those of a holdout case. */
  removed: string[]
  added: string[]
}

export interface Comparison {
  verdict: Verdict
  grounds: Ground[]
  suites: ComparedSuite[]
  ruleChanges: RuleChange[]
  /** At least one case was scored on both sides. */
  compared: boolean
  /** Plain text on what weakens the verdict: a base that cannot be called, a caching gateway, the cap on fresh calls. */
  caveats: string[]
}
