import { groupsBy } from '../../primitives/group-by.js'
import type { GateRun } from '../gate-run.js'
import { underMissedLimits } from '../limits.js'
import { type AnsweredRow, gatesAlone, mayGate, type Row, type RowFacts } from '../row.js'
import { type ChangedCase, changedCaseOf, isFlip, isOpen, isSuspect, leaveOpen } from './changed-case.js'
import { rowOf } from './findings.js'
import { callsPerPair, FreshPairs } from './fresh-pairs.js'
import { driftedVariants } from './mass-drift.js'
import { testNetLoss } from './net-policy.js'
import { settleDrift, settleOneSided } from './one-sided.js'
import { repeatPassingCases, suspectIfLapsed } from './repeats.js'
import { type StoppingRule, settleSuspects } from './suspects.js'
import { sweep } from './sweep.js'
import { dropUpsettingVariation } from './upset.js'

/** For a whole pull request. */
const FALSE_ALARM_RATE = 0.01
/** One case, the suspects together, and the sweep. */
const ALARMS = 3
const CALLS_PER_CASE = 4
const SPARE_CALLS = 200

const capFor = (cases: readonly ChangedCase[]) => CALLS_PER_CASE * cases.length + SPARE_CALLS

/** Gives every changed row its finding, by fresh calls. */
export async function confirm(rows: readonly AnsweredRow[], run: GateRun): Promise<Row[]> {
  const { mode } = run
  const pending = rows.map((row) => (row.kind === 'changed' ? changedCaseOf(row, mode === 'drift') : row))
  const cases = pending.filter((entry) => 'row' in entry)
  if (mode !== 'run' && !run.onlyCollects) {
    const fresh = new FreshPairs()
    if (mode === 'check') await repeatPassingCases(cases, run.repeatBudget)
    await dropUpsettingVariation(cases, fresh)
    cases.forEach(suspectIfLapsed)
    await (mode === 'check'
      ? runTests(cases, fresh, underMissedLimits(rows))
      : settleDrift(cases, fresh, capFor(cases)))
  }
  return pending.map((entry) => ('row' in entry ? rowOf(entry) : entry))
}

/** Runs every test that the policies ask for. */
async function runTests(
  cases: readonly ChangedCase[],
  fresh: FreshPairs,
  underMissedLimit: ReadonlySet<RowFacts>,
): Promise<void> {
  // A recording is the answer: there is no noise to rule out.
  for (const changed of cases) if (isSuspect(changed) && callsPerPair(changed) === 0) changed.label = 'regressed'

  const gating = cases.filter(({ row }) => gatesAlone(row))
  const net = cases.filter(({ row }) => mayGate(row) && !gatesAlone(row))
  const reported = cases.filter(({ row }) => !mayGate(row))
  const netMoved = net.filter(({ move }) => move !== 'level')
  const netMoves = groupsBy(netMoved, ({ row }) => row.variant).filter((moves) => moves.some(isSuspect))
  const netTestCount = netMoves.length + Number(netMoves.length > 1)
  // The net policy confirms no single case, which a limit needs before it can blame one.
  const behindMisses = net.filter((changed) => isOpen(changed) && isFlip(changed) && underMissedLimit.has(changed.row))

  // The tests share one bound. Which of them run depends only on the first answers, which are no part of their evidence.
  const tests = Number(gating.some(isOpen)) + netTestCount + Number(behindMisses.length > 0)
  const level = FALSE_ALARM_RATE / Math.max(1, tests)
  const odds = ALARMS / level

  // These take one round, drawn here and now, so the calls left for the other tests do not depend on timing.
  const netTests = testNetLoss(netMoves, fresh, level)
  const kept = behindMisses.length > 0 ? SPARE_CALLS / 2 : 0
  const gatingRule = { odds, maxCalls: fresh.calls + capFor(gating) - kept }
  await Promise.all([netTests, testAnyRegression(gating, fresh, gatingRule)])

  const maxCalls = capFor(cases)
  const drifted = driftedVariants(net)
  const unsettled = behindMisses.filter(({ stuck, row }) => !stuck && !drifted.has(row.variant))
  for (const changed of unsettled) changed.label = undefined
  if (!(await settle(unsettled, fresh, { odds, maxCalls }))) leaveOpen(unsettled.filter(isOpen), 'cap')
  // Last, so that they take no call and no money from the cases that decide the verdict.
  await settle(reported, fresh, { odds: ALARMS / FALSE_ALARM_RATE, maxCalls })
}

/** A base turns out to be past calling only in its first pair, so the one-sided suspects come second. */
async function settle(cases: readonly ChangedCase[], fresh: FreshPairs, rule: StoppingRule): Promise<boolean> {
  return (await settleSuspects(cases, fresh, rule)) || settleOneSided(cases, fresh, rule.maxCalls)
}

async function testAnyRegression(cases: readonly ChangedCase[], fresh: FreshPairs, rule: StoppingRule): Promise<void> {
  if (await settle(cases, fresh, rule)) return
  const drifted = driftedVariants(cases)
  const moved = cases.filter((changed) => drifted.has(changed.row.variant) && isSuspect(changed))
  leaveOpen(moved, 'moved')
  const steady = cases.filter(({ row }) => !drifted.has(row.variant))
  if (await sweep(steady, fresh, rule)) return
  const unsettled = cases.filter((changed) => isOpen(changed) || changed.row.isUnsampled)
  leaveOpen(unsettled, 'cap')
}
