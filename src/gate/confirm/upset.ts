import type { ScoredTrial, Side, Trial } from '../../core/run.js'
import type { Variant } from '../../core/variant.js'
import { groupsBy } from '../../primitives/group-by.js'
import { type ChangedCase, isOutage, isSuspect, scoreFell, shuffled } from './changed-case.js'
import type { FreshPairs } from './fresh-pairs.js'
import { hasLapsed } from './repeats.js'

const FIRST_PROBES = 5
const ALL_PROBES = 24
/** Borderline cases among the controls fail a few. */
const UPSET_FROM = 7
/** Fewer may be broken cases whose first answers passed by luck. */
const CONTROLS_OF_HEAD = 3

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

  /** An outage says nothing either way, so those probes neither hold nor are lost. */
  async function probe(side: Side, from: number, to: number) {
    const asked = Array.from({ length: to - from }, async (_, index) => {
      const control = controls[(from + index) % controls.length] as ChangedCase
      return { control, trial: await fresh.probe(control, side, from + index) }
    })
    const unheld = (await Promise.all(asked)).filter(({ control, trial }) => !holds(trial, control[side]))
    const failures = unheld.flatMap(({ trial }) => (trial.kind === 'error' ? trial.failure : []))
    const lost = unheld.filter(({ control: { row }, trial }) => {
      const { variant } = side === 'base' ? row.counterpart : row
      return trial.kind === 'scored' || !isOutage(trial.failure, variant)
    })
    return { lost, failures }
  }
  const isCallable = (side: Side) => controls.every(({ callable }) => callable[side])

  let side: Side = isCallable('base') ? 'base' : 'head'
  let first = await probe(side, 0, FIRST_PROBES)
  // A base that is retired shows nothing, and the head passes the controls too.
  if (first.failures.length === FIRST_PROBES && side === 'base' && isCallable('head') && steady.length > 0) {
    side = 'head'
    first = await probe(side, 0, FIRST_PROBES)
  }
  const { lost, failures } = first
  // A suspect may well be borderline, so as its own control it must fail every time.
  if (steady.length === 0) {
    const others = ALL_PROBES - FIRST_PROBES
    return lost.length === FIRST_PROBES && (await probe(side, FIRST_PROBES, ALL_PROBES)).lost.length === others
  }
  if (lost.length === FIRST_PROBES) return true
  if (lost.length > 0 || failures.some(({ kind }) => kind === 'transient')) {
    lost.push(...(await probe(side, FIRST_PROBES, ALL_PROBES)).lost)
    // Among a few controls, a borderline one is asked often. A variation that upsets the model shows on most of them.
    const spread = new Set(lost.map(({ control }) => control)).size
    if (lost.length >= UPSET_FROM && (spread >= UPSET_FROM || 2 * spread > controls.length)) return true
  }
  // The base cannot speak for another model. A worse head fails some probes too, so only all of them count.
  const mayDiffer =
    side === 'base' && isCallable('head') && steady.length >= CONTROLS_OF_HEAD && steady.some(hasNewModel)
  return mayDiffer && (await probe('head', 0, FIRST_PROBES)).lost.length === FIRST_PROBES
}

function hasNewModel({ row, base, head }: ChangedCase): boolean {
  // A target names its models only in its answers.
  const modelsOf = ({ models }: Variant, { events }: ScoredTrial) =>
    (models.length > 0 ? models.map(({ id }) => id) : events.map(({ answer }) => answer.model)).join()
  return modelsOf(row.counterpart.variant, base) !== modelsOf(row.variant, head)
}
