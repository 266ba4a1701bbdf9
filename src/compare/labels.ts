import type {
  Change,
  ComparedCase,
  ComparedVariant,
  Evidence,
  ScreenedCase,
  ScreenedVariant,
} from '../core/comparison.js'
import { canonicalJson } from '../core/json.js'
import { type ScoredTrial, scoredTrial } from '../core/run.js'
import { baseMayBeHead, type ChangedCase, isFlip, isSuspect } from './changed-case.js'
import { meaningOfBaseError } from './failures.js'
import { differenceOf, totalsOf } from './totals.js'

export function labelVariant(
  { variant, base, cases: screenedCases }: ScreenedVariant,
  changedCases: ReadonlyMap<ScreenedCase, ChangedCase>,
  onHeadCases: boolean,
): ComparedVariant {
  const counts: Record<Change, number> = {
    regressed: 0,
    flaky: 0,
    drifted: 0,
    unconfirmed: 0,
    fixed: 0,
    changed: 0,
    same: 0,
    added: 0,
    removed: 0,
    edited: 0,
    error: 0,
  }
  let changedRequests = 0
  const cases = screenedCases.map((screened) => {
    const changed = changedCases.get(screened)
    const change =
      base && (changed ? changeOfChanged(changed) : changeOfOther(screened, { variant, base }, onHeadCases))
    const compared: ComparedCase = { case: screened.case, head: screened.head, base: screened.base, change }
    if (change) counts[change]++
    if (screened.changed && screened.base && !screened.unpaired) changedRequests++
    if (screened.head && (screened.changed || !screened.base)) compared.newRequest = true
    if (changed?.likely) compared.likely = true
    if (changed && (isSuspect(changed) || changed.likely || changed.error)) compared.evidence = evidenceOf(changed)
    return compared
  })
  const difference = differenceOf(cases)
  const baseResults = cases.map((entry) => entry.head && entry.base)
  return {
    variant,
    baseVariant: base,
    cases,
    totals: totalsOf(cases.map((entry) => entry.head)),
    baseTotals: baseResults.some(scoredTrial) ? totalsOf(baseResults) : undefined,
    difference: difference.pairs > 0 ? difference : undefined,
    changedRequests,
    counts,
  }
}

function changeOfChanged(changed: ChangedCase): Change {
  if (changed.error && changed.label !== 'regressed') return 'error'
  if (isSuspect(changed)) return changed.label ?? 'unconfirmed'
  if (isFlip(changed)) return 'fixed'
  return sameOutput(changed.base, changed.head) ? 'same' : 'changed'
}

/** Undefined when the base has no answer to compare with, and that is in order. */
function changeOfOther(
  screened: ScreenedCase,
  variants: Pick<ScreenedVariant, 'variant' | 'base'>,
  onHeadCases: boolean,
): Change | undefined {
  if (screened.head?.trials[0].kind === 'error') return 'error'
  if (screened.unpaired) return screened.unpaired
  const base = screened.base?.trials[0]
  if (base?.kind !== 'error') return base && 'same'
  const meaning = meaningOfBaseError(screened, base.failure, variants, onHeadCases)
  return meaning === 'uncompared' || meaning === 'mended' ? undefined : 'error'
}

function sameOutput(base: ScoredTrial, head: ScoredTrial): boolean {
  const toolCalls = ({ steps }: ScoredTrial) =>
    steps.at(-1)?.answer.toolCalls?.map((call) => canonicalJson([call.name, call.arguments]))
  return base.output === head.output && toolCalls(base)?.join() === toolCalls(head)?.join()
}

function evidenceOf(changed: ChangedCase): Evidence | undefined {
  const pairs = changed.pairs.filter((pair) => pair.base || pair.head)
  if (pairs.length === 0 && !changed.error) return undefined
  const trials = changed.error ? [...pairs, changed.error] : pairs
  return {
    pairs: pairs.length,
    basePassed: pairs.filter((pair) => pair.base && pair.basePassed).length,
    headPassed: pairs.filter((pair) => pair.headPassed).length,
    headOnly: !changed.callable.base || baseMayBeHead(changed),
    passMark: changed.passMark,
    trials: trials.map(({ base, head }) => ({ base, head: head ?? changed.head })),
  }
}
