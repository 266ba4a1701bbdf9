import type { CaseWithPast } from '../compare/limits.js'
import type { SuitePairing } from '../compare/pairing.js'
import type { ScreenedCase, ScreenedSuite } from '../core/comparison.js'
import { ConfigError } from '../core/errors.js'
import { digest } from '../core/fingerprint.js'
import type { Progress } from '../core/outcome.js'
import type { Trial } from '../core/run.js'
import type { Case, Variant } from '../core/suite.js'
import type { Ledger } from './ledger.js'
import { mapInWindow } from './pool.js'
import { type CaseTasks, type Ledgers, type Screened, screenCase } from './screen-case.js'
import { answerTask, prepareTask, scoreAttempt, type Task, trialSlots } from './trial.js'

type Report = (progress: Omit<Progress, 'dollars'>) => void

/** One row of a variant: the cases to run on each side. */
interface Row {
  pairing: SuitePairing
  variants: { head: Variant; base?: Variant }
  case: Case
  baseCase?: Case
  /** The base's version of an edited or removed case. */
  former?: Case
  unpaired?: ScreenedCase['unpaired']
  /** The variant's list, which the screened case joins. */
  into: CaseWithPast[]
}

function rowsOf(pairing: SuitePairing, variants: Row['variants'], into: ScreenedCase[]): Row[] {
  const applicable = (variant?: Variant, testCase?: Case) =>
    testCase && variant && (variant.appliesTo?.(testCase) ?? true) ? testCase : undefined
  return pairing.cases.flatMap((cases): Row | [] => {
    const head = applicable(variants.head, cases.head)
    const base = applicable(variants.base, cases.base)
    // On the head's cases, the base has already answered all that counts.
    const former = pairing.onHeadCases ? undefined : base
    if (!head) return base ? { pairing, variants, into, case: base, former, unpaired: 'removed' } : []
    if (base && !cases.edited) return { pairing, variants, into, case: head, baseCase: base }
    return { pairing, variants, into, case: head, former, unpaired: variants.base && (base ? 'edited' : 'added') }
  })
}

/** A base that cannot be rendered is not the PR's fault, so it is no config error. */
async function prepareBaseTask(variant: Variant, testCase: Case): Promise<Task> {
  try {
    return await prepareTask(variant, testCase)
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    return { variant, case: testCase, first: { kind: 'unavailable', message: error.message } }
  }
}

/** A case may be edited in a field that only other variants read. For this one, it is then the same case. */
async function unlessUnread(row: Row): Promise<Row> {
  const {
    former,
    variants: { base },
  } = row
  if (!former || base?.kind !== 'model' || base.steps.length > 1) return row
  const [{ first: before }, { first: after }] = await Promise.all([
    prepareBaseTask(base, former),
    prepareBaseTask(base, row.case),
  ])
  const unread = 'request' in before && 'request' in after && before.fingerprint === after.fingerprint
  return unread ? { ...row, baseCase: former, former: undefined, unpaired: undefined } : row
}

async function formerTrial(variant: Variant, testCase: Case, ledger: Ledger): Promise<Trial> {
  const slots = trialSlots(0)
  return scoreAttempt(
    await answerTask(await prepareBaseTask(variant, testCase), ledger, slots),
    testCase,
    ledger,
    slots,
  )
}

async function prepareRow({
  pairing,
  variants,
  case: testCase,
  baseCase,
  unpaired,
}: Row): Promise<CaseTasks | undefined> {
  if (unpaired === 'removed') return undefined
  return {
    head: await prepareTask(variants.head, testCase),
    base: variants.base && baseCase && (await prepareBaseTask(variants.base, baseCase)),
    trials: { head: pairing.head.trials, base: Math.min(pairing.head.trials, pairing.base?.trials ?? 1) },
  }
}

/**
 * Gives each case its own series of fresh answers, named for its two fingerprints, so that a later run replays them.
 * Cases that share both fingerprints get separate series, because the rule needs independent calls.
 */
function createFreshSeries(report: Report): (screened: Screened) => ScreenedCase['fresh'] {
  const occurrences = new Map<string, number>()
  const progress = { stage: 'confirming' as const, done: 0, total: 0 }
  return ({ base, head, again }) => {
    const requests = `${base?.fingerprint ?? ''} ${head?.fingerprint ?? ''}`
    const occurrence = occurrences.get(requests) ?? 0
    occurrences.set(requests, occurrence + 1)
    return async (side, n) => {
      const slot = `pair-${digest(`${requests} ${occurrence}`).slice(0, 16)}-${n}-${side}`
      progress.total++
      const trial = await again(side, { steps: slot, judges: slot })
      progress.done++
      report(progress)
      return trial
    }
  }
}

function removedCase(testCase: Case): Screened {
  const failure = { kind: 'withheld' as const, message: 'The case was removed.' }
  const again = async () => ({ kind: 'error' as const, steps: [], failure })
  return { case: testCase, changed: false, checksChanged: false, again }
}

/** Answers and scores every case once on each side. Every first request is made before any is sent. */
export async function screen(pairings: SuitePairing[], ledgers: Ledgers, report: Report): Promise<ScreenedSuite[]> {
  const rowsByVariant: Row[][] = []
  const suites = pairings.map((pairing): ScreenedSuite => {
    const variants = pairing.variants.map((pair) => {
      const cases: ScreenedCase[] = []
      rowsByVariant.push(rowsOf(pairing, pair, cases))
      return { variant: pair.head, base: pair.base, cases }
    })
    const { head, base, removedVariants, onHeadCases } = pairing
    return { suite: head, base, variants, removedVariants, onHeadCases }
  })

  const prepared = await mapInWindow(rowsByVariant.flat(), async (paired) => {
    const row = paired.unpaired === 'edited' ? await unlessUnread(paired) : paired
    return { row, tasks: await prepareRow(row) }
  })
  const progress = { stage: 'answering' as const, done: 0, total: prepared.length }
  const finished = await mapInWindow(prepared, async ({ row, tasks }) => {
    const screened = tasks ? await screenCase(tasks, ledgers) : removedCase(row.case)
    progress.done++
    report(progress)
    return { row, screened }
  })

  const freshSeries = createFreshSeries(report)
  for (const { row, screened } of finished) {
    const { case: testCase, head, base, changed, checksChanged } = screened
    const { unpaired, former } = row
    const baseVariant = row.variants.base
    row.into.push({
      case: testCase,
      head,
      base,
      unpaired,
      changed,
      checksChanged,
      fresh: freshSeries(screened),
      former: former && baseVariant && (() => formerTrial(baseVariant, former, ledgers.base)),
    })
  }
  return suites
}
