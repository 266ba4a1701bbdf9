import type { Change, ScreenedCase, ScreenedSuite, ScreenedVariant } from '../core/comparison.js'
import type { Failure } from '../core/errors.js'
import { type ScoredTrial, scoredTrial, type Trial } from '../core/run.js'
import type { Suite } from '../core/suite.js'

export type Side = 'base' | 'head'
export type Mode = 'run' | 'check' | 'drift'

/** A side that cannot be called has no trial here, and stands by its first answer. */
export interface FreshPair {
  base?: ScoredTrial
  head?: ScoredTrial
  basePassed: boolean
  headPassed: boolean
}

/** A case whose request changed and that both sides scored, with all that confirmation learns about it. */
export interface ChangedCase {
  screened: ScreenedCase
  suite: Suite
  variant: ScreenedVariant
  base: ScoredTrial
  head: ScoredTrial
  /** What the screen showed. It picks the suspects, and is never evidence. */
  move: 'worse' | 'better' | 'level'
  /** Set when only the score moved: the score that counts as a pass in fresh pairs. */
  passMark?: number
  callable: Record<Side, boolean>
  /** Why the base turned out not to be callable. */
  baseFailure?: Failure
  pairs: FreshPair[]
  /** The first fresh pair in which a call failed. */
  error?: { failure: Failure; base?: Trial; head: Trial }
  label?: Change
  likely?: true
}

const SCORE_MOVE = 0.15
const ROUNDING = 1e-9

export function changedCasesOf(suites: readonly ScreenedSuite[], mode: Mode): ChangedCase[] {
  const changed: ChangedCase[] = []
  for (const { suite, variants } of suites) {
    for (const variant of variants) {
      const baseCallable = mode === 'check' && variant.base?.kind !== 'recorded'
      const headCallable = variant.variant.kind !== 'recorded'
      for (const screened of variant.cases) {
        const base = scoredTrial(screened.base)
        const head = scoredTrial(screened.head)
        if (!screened.changed || screened.unpaired || !base || !head) continue
        const move = moveOf(base, head)
        const passMark = move !== 'level' && base.passed === head.passed ? (base.score + head.score) / 2 : undefined
        const callable = { base: baseCallable, head: headCallable }
        changed.push({ screened, suite, variant, base, head, move, passMark, callable, pairs: [] })
      }
    }
  }
  return changed
}

function moveOf(base: ScoredTrial, head: ScoredTrial): ChangedCase['move'] {
  if (base.passed !== head.passed) return base.passed ? 'worse' : 'better'
  // Scores that two versions of the checks gave are on different scales.
  if (base.byBaseChecks !== head.byBaseChecks) return 'level'
  if (Math.abs(head.score - base.score) < SCORE_MOVE - ROUNDING) return 'level'
  return head.score < base.score ? 'worse' : 'better'
}

/** No answer of the base, however good, would make this one a suspect. */
export const isBeyondSuspicion = (head: ScoredTrial) => head.passed && 1 - head.score < SCORE_MOVE - ROUNDING

export const isSuspect = (changed: ChangedCase) => changed.move === 'worse'
export const isFlip = (changed: ChangedCase) => changed.base.passed !== changed.head.passed
export const onlyBasePassed = (pair: FreshPair) => pair.basePassed && !pair.headPassed
export const onlyHeadPassed = (pair: FreshPair) => pair.headPassed && !pair.basePassed

/** It was asked again, and no fresh answer of either side passed. */
export function failsOnBothSides({ pairs }: ChangedCase): boolean {
  return pairs.length > 0 && pairs.every((pair) => !pair.basePassed && !pair.headPassed)
}

/** The base's checkout may be running the head's code, through an editable install or a workspace link. */
export function baseMayBeHead(changed: ChangedCase): boolean {
  return changed.variant.base?.kind === 'target' && isSuspect(changed) && failsOnBothSides(changed)
}

/** Fresh answers of one side are held against the first answer of the other. */
export function isOneSided(changed: ChangedCase): boolean {
  return !changed.callable.base || !changed.callable.head || baseMayBeHead(changed)
}

/** Whether a confirmed regression of this case fails the verdict by itself. */
export function gatesAlone({ suite, screened }: ChangedCase): boolean {
  return suite.policy === 'any' && screened.case.quarantine === undefined
}
