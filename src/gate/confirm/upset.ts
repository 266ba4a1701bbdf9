import type { ScoredTrial, Side, Trial } from '../../core/run.js'
import { groupsBy } from '../../primitives/group-by.js'
import { type ChangedCase, isSuspect, scoreFell, shuffled } from './changed-case.js'
import type { FreshPairs } from './fresh-pairs.js'
import { hasLapsed } from './repeats.js'

const FIRST_PROBES = 5
const ALL_PROBES = 24
/** Borderline cases among the controls fail a few. */
const UPSET_FROM = 7

/**
 * A variation that makes the base fail would hide a break, as both sides would then fail. So before any pair is drawn,
 * variations are tried on cases that did not flip, and a variant that they upset gets exact requests.
 */
export async function dropUpsettingVariation(cases: readonly ChangedCase[], fresh: FreshPairs): Promise<void> {
  async function examine(ofVariant: ChangedCase[]): Promise<void> {
    if (!ofVariant.some((changed) => isSuspect(changed) || hasLapsed(changed))) return
    if (!(await isUpset(ofVariant, fresh))) return
    for (const changed of ofVariant) Object.assign(changed, { varied: false, isUpset: true, repeats: [] })
  }
  const varied = cases.filter((changed) => changed.varied)
  await Promise.all(groupsBy(varied, ({ row }) => row.variant).map(examine))
}

async function isUpset(cases: readonly ChangedCase[], fresh: FreshPairs): Promise<boolean> {
  const steady = cases.filter(({ base, move }) => base.passed && move !== 'worse')
  // Where every case did worse, the base's own passes are all there is to go by.
  const controls = shuffled(steady.length > 0 ? steady : cases.filter(isSuspect))
  const countsScores = steady.length === 0 || cases.some(({ passMark }) => passMark !== undefined)

  const holds = (trial: Trial, first: ScoredTrial) =>
    trial.kind === 'scored' && (trial.passed || !first.passed) && !(countsScores && scoreFell(first, trial))

  /** The probes that did not hold. */
  async function probe(side: Side, from: number, to: number) {
    const asked = Array.from({ length: to - from }, async (_, index) => {
      const control = controls[(from + index) % controls.length] as ChangedCase
      return { control, trial: await fresh.probe(control, side, from + index) }
    })
    return (await Promise.all(asked)).filter(({ control, trial }) => !holds(trial, control[side]))
  }
  const isCallable = (side: Side) => controls.every(({ callable }) => callable[side])

  let side: Side = isCallable('base') ? 'base' : 'head'
  let lost = await probe(side, 0, FIRST_PROBES)
  // A base that is retired shows nothing, and the head passes the controls too.
  const isRetired = lost.filter(({ trial }) => trial.kind === 'error').length === FIRST_PROBES
  if (isRetired && side === 'base' && isCallable('head') && steady.length > 0) {
    side = 'head'
    lost = await probe(side, 0, FIRST_PROBES)
  }
  if (lost.length === 0 || lost.length === FIRST_PROBES) return lost.length > 0
  lost.push(...(await probe(side, FIRST_PROBES, ALL_PROBES)))
  // Among a few controls, a borderline one is asked often. A variation that upsets the model shows on most of them.
  const spread = new Set(lost.map(({ control }) => control)).size
  return lost.length >= UPSET_FROM && (spread >= UPSET_FROM || 2 * spread > controls.length)
}
