import type { Failure } from '../../core/errors.js'
import { type ScoredTrial, type Side, scoredTrial, type Trial } from '../../core/run.js'
import type { ChangedRow, Finding, Loss, Reason } from '../row.js'

/** A side that cannot be called has no trial here, and stands by its first answer. */
export interface FreshPair {
  base?: ScoredTrial
  head?: ScoredTrial
  basePassed: boolean
  headPassed: boolean
}

/** A changed row while it is being confirmed, with all that fresh calls have shown so far. */
export interface ChangedCase {
  row: ChangedRow
  base: ScoredTrial
  head: ScoredTrial
  /** What the first answers showed. It picks the suspects, and is never evidence. */
  move: 'worse' | 'better' | 'level'
  /** Set when only the score moved: the score that counts as a pass in fresh pairs. */
  passMark?: number
  callable: Record<Side, boolean>
  /** Why the base turned out not to be callable. */
  baseFailure?: Failure
  pairs: FreshPair[]
  /** How many pairs were asked for, those that failed or are under way too. */
  drawn: number
  /** The first fresh pair in which a call failed. */
  error?: { side: Side; failure: Failure; base?: Trial; head: Trial }
  label?: Finding
  loss?: Loss
  /** Why its confirmation was given up with the question still open. */
  leftOpen?: Reason
}

const SCORE_MOVE = 0.15
const ROUNDING = 1e-9

export function changedCaseOf(row: ChangedRow, isRefresh: boolean): ChangedCase {
  const [base, head] = [row.secondLook ?? scoredTrial(row.base), row.headByBaseChecks ?? scoredTrial(row.head)]
  if (!base || !head) throw new Error('A changed row has a score on both sides.')
  const move = moveOf(base, head)
  const passMark = move !== 'level' && base.passed === head.passed ? (base.score + head.score) / 2 : undefined
  const callable = { base: !isRefresh && !row.counterpart.variant.savedAnswer, head: !row.variant.savedAnswer }
  return { row, base, head, move, passMark, callable, pairs: [], drawn: 0 }
}

function moveOf(base: ScoredTrial, head: ScoredTrial): ChangedCase['move'] {
  if (base.passed !== head.passed) return base.passed ? 'worse' : 'better'
  // Scores that two versions of the checks gave are on different scales.
  if (base.byBaseChecks !== head.byBaseChecks) return 'level'
  if (Math.abs(head.score - base.score) < SCORE_MOVE - ROUNDING) return 'level'
  return head.score < base.score ? 'worse' : 'better'
}

export const isSuspect = (changed: ChangedCase) => changed.move === 'worse'
export const isOpen = (changed: ChangedCase) => isSuspect(changed) && changed.label === undefined && !changed.error
export const isFlip = (changed: ChangedCase) => changed.base.passed !== changed.head.passed

/** 1 when only the base passed, -1 when only the head did, else 0. */
export const leadOf = (pair: FreshPair) => Number(pair.basePassed) - Number(pair.headPassed)

/** It was asked again, and no fresh answer of either side passed. */
export function failsOnBothSides({ pairs }: ChangedCase): boolean {
  return pairs.length > 0 && pairs.every((pair) => !pair.basePassed && !pair.headPassed)
}

/** The base's checkout may be running the head's code, through an editable install or a workspace link. */
export function baseMayBeHead(changed: ChangedCase): boolean {
  const { counterpart, secondLook } = changed.row
  return (
    !secondLook && isSuspect(changed) && failsOnBothSides(changed) && counterpart.variant.isCodeInDoubt?.() === true
  )
}

/** Fresh answers of one side are held against the first answer of the other. */
export function isOneSided(changed: ChangedCase): boolean {
  return !changed.callable.base || !changed.callable.head || baseMayBeHead(changed)
}

export function leaveOpen(cases: readonly ChangedCase[], kind: 'cap' | 'moved'): void {
  for (const changed of cases) changed.leftOpen ??= { kind }
}
