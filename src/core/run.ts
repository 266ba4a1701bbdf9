import type { CheckResult, StepResult } from './check.js'
import type { Failure } from './errors.js'
import type { Case } from './suite.js'

export interface Score {
  passed: boolean
  /** From 0 to 1: the weighted mean of the checks. */
  score: number
  /** An answer that fails before any check can read it has one result, named for its label or `extract`. */
  checks: CheckResult[]
  label?: 'truncated' | 'refused' | 'filtered' | 'empty'
}

export interface ScoredTrial extends Score {
  kind: 'scored'
  steps: StepResult[]
  /** The text that was scored. */
  output: string
  /** Dollars for the variant's own calls, without judges. Undefined when a price is unknown. */
  cost?: number
  latencyMs: number
  /** It fails the head's checks, and passes by the base's version of them. */
  byBaseChecks?: true
}

export interface FailedTrial {
  kind: 'error'
  failure: Failure
  /** The steps that were answered. */
  steps: StepResult[]
}

export type Trial = ScoredTrial | FailedTrial

/** One case on one variant, on one side. */
export interface Result {
  case: Case
  /** Covers every step that the first trial reached. Empty when not even the first request could be made. */
  fingerprint: string
  /** The first is the one that counts in totals and in the screen. */
  trials: [Trial, ...Trial[]]
}

/** The first trial, when it was scored. */
export function scoredTrial(result: Result | undefined): ScoredTrial | undefined {
  const trial = result?.trials[0]
  return trial?.kind === 'scored' ? trial : undefined
}

export function passes(trial: Trial): boolean {
  return trial.kind === 'scored' && trial.passed
}

export function failureIn(trials: readonly Trial[] | undefined): Failure | undefined {
  return trials?.find((trial) => trial.kind === 'error')?.failure
}
