import type { Ground, ScreenedCase } from '../core/comparison.js'
import { groupBy } from '../core/group-by.js'
import { plural } from '../core/plural.js'
import type { Trial } from '../core/run.js'
import { type ChangedCase, gatesAlone, isFlip, isSuspect } from './changed-case.js'
import { createFreshPairs, type FreshPairs } from './fresh-pairs.js'
import { askNewCasesAgain, type Miss } from './limits.js'
import { driftedVariants } from './mass-drift.js'
import { testNetLoss } from './net-policy.js'
import { settleSuspects, type Terms } from './suspects.js'
import { sweep } from './sweep.js'

/** What is not written on the cases themselves. */
export interface Confirmation {
  grounds: Ground[]
  caveats: string[]
  askedAgain: Map<ScreenedCase, Trial[]>
}

/** For a whole pull request. */
const FALSE_ALARM_RATE = 0.01
/** One case, the suspects together, and the sweep. */
const ALARMS = 3
const CALLS_PER_CASE = 4
const SPARE_CALLS = 200

const capFor = (cases: readonly ChangedCase[]) => CALLS_PER_CASE * cases.length + SPARE_CALLS
const isOpen = (changed: ChangedCase) => isSuspect(changed) && changed.label === undefined

/** Runs every test that the policies ask for. `misses` are the missed limits that may fail the verdict. */
export async function confirmChanges(cases: readonly ChangedCase[], misses: readonly Miss[]): Promise<Confirmation> {
  const fresh = createFreshPairs()
  const underNet = (changed: ChangedCase) =>
    changed.suite.policy === 'net' && changed.screened.case.quarantine === undefined
  const gating = cases.filter(gatesAlone)
  const net = cases.filter(underNet)
  const reported = cases.filter((changed) => !gatesAlone(changed) && !underNet(changed))
  const netMoves = [...groupBy(net, ({ move, variant }) => (move === 'level' ? undefined : variant)).values()].filter(
    (moves) => moves.some(isSuspect),
  )
  // The net policy confirms no single case, which a limit needs before it can blame one.
  const limited = new Set(misses.flatMap((miss) => miss.cases))
  const behindMisses = net.filter((changed) => isOpen(changed) && isFlip(changed) && limited.has(changed.screened))

  // The tests share one bound. Which of them run depends only on the screen, which is no part of their evidence.
  const tests = Number(gating.some(isOpen)) + netMoves.length + Number(behindMisses.length > 0)
  const level = FALSE_ALARM_RATE / Math.max(1, tests)
  const odds = ALARMS / level

  // These two take one round, drawn here and now, so the calls left for the other tests do not depend on timing.
  const newCases = askNewCasesAgain(misses, fresh)
  const cap = fresh.calls + capFor(cases)
  const netTests = Promise.all(netMoves.map((moves) => testNetLoss(moves, fresh, level)))
  const kept = behindMisses.length > 0 ? SPARE_CALLS / 2 : 0
  const [netGrounds, askedAgain, alone] = await Promise.all([
    netTests,
    newCases,
    testAnyRegression(gating, fresh, { odds, maxCalls: fresh.calls + capFor(gating) - kept }),
  ])

  const drifted = driftedVariants(net)
  const unsettled = behindMisses.filter((changed) => !changed.error && !drifted.has(changed.variant))
  for (const changed of unsettled) changed.label = undefined
  await settleSuspects(unsettled, fresh, { odds, maxCalls: cap })
  // Last, so that they take no call and no money from the cases that decide the verdict.
  await settleSuspects(reported, fresh, { odds: ALARMS / FALSE_ALARM_RATE, maxCalls: cap })

  return {
    grounds: [
      ...alone.grounds,
      ...netGrounds.flat(),
      ...dropGrounds(reported, false),
      ...[gating, net].flatMap((group) => massDriftGrounds(group, true)),
      ...massDriftGrounds(reported, false),
    ],
    caveats: alone.caveats,
    askedAgain,
  }
}

/** A scheduled refresh: the head is today's model, and the base is what it once answered. */
export async function confirmDrift(cases: readonly ChangedCase[]): Promise<void> {
  const terms = { odds: ALARMS / FALSE_ALARM_RATE, maxCalls: capFor(cases), exhaustive: true }
  await settleSuspects(cases, createFreshPairs(), terms)
  for (const changed of cases) if (changed.label === 'regressed') changed.label = 'drifted'
}

async function testAnyRegression(
  cases: readonly ChangedCase[],
  fresh: FreshPairs,
  terms: Terms,
): Promise<Pick<Confirmation, 'grounds' | 'caveats'>> {
  if (await settleSuspects(cases, fresh, terms)) return { grounds: dropGrounds(cases, true), caveats: [] }
  const drifted = driftedVariants(cases)
  const sound = drifted.size === 0 ? cases : cases.filter(({ variant }) => !drifted.has(variant))
  const swept = await sweep(sound, fresh, terms)
  if (swept === 'drop') return { grounds: dropGrounds(cases, true), caveats: [] }

  const open = sound.filter(isOpen).length
  if (open === 0 && swept === 'clear') return { grounds: [], caveats: [] }
  const left = open > 0 ? `${plural(open, 'flip')} stayed` : 'a possible drop across cases stayed'
  return { grounds: [], caveats: [`The cap on fresh calls was reached, and ${left} unconfirmed.`] }
}

function dropGrounds(cases: readonly ChangedCase[], gates: boolean): Ground[] {
  const suites = [...new Set(cases.filter(({ likely }) => likely).map(({ suite }) => suite.name))]
  if (suites.length === 0) return []
  const message = `A confirmed drop across cases in ${suites.join(', ')}: in fresh pairs the base passed more often, though no one case shows it alone.`
  return [{ kind: 'drop', suite: suites.length === 1 ? suites[0] : undefined, message, gates }]
}

function massDriftGrounds(cases: readonly ChangedCase[], gates: boolean): Ground[] {
  return [...driftedVariants(cases)].map(([variant, count]) => {
    const suite = cases.find((changed) => changed.variant === variant)?.suite.name
    const message =
      `Most cases that passed in the baseline of ${variant.variant.name} in ${suite} now fail on the base too ` +
      `(${plural(count, 'case')} so far), so the provider or the baseline is broken. ` +
      'Check the provider; if the model has really changed, refresh the baseline.'
    return { kind: 'incomplete', suite, message, gates }
  })
}
