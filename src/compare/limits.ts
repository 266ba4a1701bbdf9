import type { Ground, ScreenedCase, ScreenedSuite, ScreenedVariant } from '../core/comparison.js'
import { type ScoredTrial, scoredTrial, type Trial } from '../core/run.js'
import type { Limit, Suite } from '../core/suite.js'
import type { ChangedCase } from './changed-case.js'
import { type FreshPairs, isPermanent } from './fresh-pairs.js'
import { describeLimit } from './rule-changes.js'

/** An edited or removed case can say how the base does on its own version of it. That is asked only for a limit. */
export type CaseWithPast = ScreenedCase & { former?(): Promise<Trial> }

/** A limit that a variant's first trials miss. */
export interface Miss {
  suite: Suite
  variant: ScreenedVariant
  limit: Limit
  /** The head's cases that the limit covers. */
  cases: ScreenedCase[]
  /** Why it cannot fail the verdict, whatever fresh calls show. */
  excuse?: string
}

const meets = (limit: Limit, passed: number, total: number) => passed / total >= limit.minPassRate - 1e-9
const covers = ({ tag }: Limit, { case: { quarantine, tags } }: ScreenedCase) =>
  quarantine === undefined && (tag === undefined || tags.includes(tag))
// An error is never a failure, so it counts towards the limit.
const fails = (screened: ScreenedCase) => scoredTrial(screened.head)?.passed === false

export function missesOf(suites: readonly ScreenedSuite[], againstBase: boolean): Miss[] {
  return suites.flatMap(({ suite, variants }) =>
    suite.limits.flatMap((limit) =>
      variants.flatMap((variant): Miss[] => {
        const cases = variant.cases.filter((screened) => screened.head && covers(limit, screened))
        if (cases.length === 0 || meets(limit, cases.length - cases.filter(fails).length, cases.length)) return []
        const miss = { suite, variant, limit, cases }
        if (suite.policy === 'report') return [{ ...miss, excuse: 'The suite only reports.' }]
        return [{ ...miss, excuse: againstBase ? excuseFromBase(limit, cases) : undefined }]
      }),
    ),
  )
}

/**
 * The cases that both sides have may miss a limit that the whole base meets, when the change edits or removes cases that
 * passed. Withdraws the excuse of such a miss, and gives the trials that could not be had.
 */
export async function holdAgainstWholeBase(misses: readonly Miss[]): Promise<Map<ScreenedCase, Trial[]>> {
  const failed = new Map<ScreenedCase, Trial[]>()
  for (const miss of misses.filter(({ excuse, suite }) => excuse && suite.policy !== 'report')) {
    const covered: CaseWithPast[] = miss.variant.cases.filter((screened) => covers(miss.limit, screened))
    const trials = await Promise.all(covered.map((screened) => screened.former?.()))
    covered.forEach((screened, index) => {
      const trial = trials[index]
      if (trial?.kind === 'error' && !isPermanent(trial.failure)) failed.set(screened, [trial])
    })
    const former = trials.filter((trial) => trial?.kind === 'scored')
    miss.excuse = excuseFromBase(miss.limit, miss.cases, former)
  }
  return failed
}

function excuseFromBase(limit: Limit, cases: readonly ScreenedCase[], former: ScoredTrial[] = []): string | undefined {
  const base = cases.flatMap((screened) => scoredTrial(screened.base) ?? []).concat(former)
  if (base.length === 0) return 'There is no base to hold it against.'
  const passed = base.filter((trial) => trial.passed).length
  return meets(limit, passed, base.length) ? undefined : 'The base misses it as well.'
}

/** Asks again about the failing cases that were added or edited. They have no base, so the head alone decides. */
export async function askNewCasesAgain(
  misses: readonly Miss[],
  fresh: FreshPairs,
): Promise<Map<ScreenedCase, Trial[]>> {
  const callable = misses.filter(({ variant }) => variant.variant.kind !== 'recorded')
  const failing = new Set(callable.flatMap(({ cases }) => cases.filter((entry) => entry.unpaired && fails(entry))))
  // The fewer cases a miss rests on, the more it takes to rule out luck.
  const length = Math.min(7, Math.max(2, Math.ceil(24 / failing.size)))
  const ask = async (screened: ScreenedCase) =>
    [screened, await Promise.all(Array.from({ length }, () => fresh.drawHead(screened)))] as const
  return new Map(await Promise.all([...failing].map(ask)))
}

/** Whether the limit is still missed once every failure that fresh calls did not bear out counts as a pass. */
export function survives(
  { limit, cases }: Miss,
  changedCases: ReadonlyMap<ScreenedCase, ChangedCase>,
  askedAgain: ReadonlyMap<ScreenedCase, Trial[]>,
): boolean {
  const dropShown = cases.some((screened) => {
    const changed = changedCases.get(screened)
    return changed?.label === 'regressed' || changed?.likely
  })
  const stands = (screened: ScreenedCase) => {
    if (screened.unpaired) return askedAgain.get(screened)?.every((t) => t.kind === 'scored' && !t.passed) ?? true
    if (scoredTrial(screened.base)?.passed === false) return true
    const changed = changedCases.get(screened)
    // Confirmation stops at a few named cases, so the flips that it left open count once it has shown a drop.
    return dropShown && changed !== undefined && (changed.label === 'regressed' || changed.label === undefined)
  }
  return !meets(limit, cases.length - cases.filter((entry) => fails(entry) && stands(entry)).length, cases.length)
}

export function limitGround({ suite, variant, limit, cases, excuse }: Miss): Ground {
  const passed = cases.filter(({ head }) => scoredTrial(head)?.passed).length
  const missed = `${variant.variant.name} in ${suite.name} passes ${passed}/${cases.length}, below ${describeLimit(limit)}.`
  return { kind: 'limit', suite: suite.name, message: excuse ? `${missed} ${excuse}` : missed, gates: !excuse }
}
