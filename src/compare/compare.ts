import type { Comparison, Ground, RuleChange, ScreenedCase, ScreenedSuite } from '../core/comparison.js'
import { groupBy } from '../core/group-by.js'
import { plural } from '../core/plural.js'
import { scoredTrial } from '../core/run.js'
import { basesThatPassNothing, caveatsOn, unpairedVariants } from './caveats.js'
import { type ChangedCase, changedCasesOf, gatesAlone, isSuspect, type Mode } from './changed-case.js'
import { type Confirmation, confirmChanges, confirmDrift } from './confirmation.js'
import { isCompared, reportFailures } from './failures.js'
import { callsPerPair } from './fresh-pairs.js'
import { labelVariant } from './labels.js'
import { holdAgainstWholeBase, limitGround, type Miss, missesOf, survives } from './limits.js'
import { rank } from './ranking.js'
import { staleEdits, staleRecordings } from './recordings.js'
import { verdictOf } from './verdict.js'

/** Confirms the flips by fresh calls, unless `confirm` is false, and gives every label and the verdict. */
export async function compare(
  suites: ScreenedSuite[],
  { mode, ruleChanges, confirm }: { mode: Mode; ruleChanges: RuleChange[]; confirm: boolean },
): Promise<Comparison> {
  const changed = changedCasesOf(suites, mode)
  const changedCases = new Map<ScreenedCase, ChangedCase>()
  for (const entry of changed) {
    changedCases.set(entry.screened, entry)
    // A recording is the answer: there is no noise to rule out.
    if (mode === 'check' && isSuspect(entry) && callsPerPair(entry) === 0) entry.label = 'regressed'
  }
  const misses = missesOf(suites, mode === 'check')

  let confirmation: Confirmation = { grounds: [], caveats: [], askedAgain: new Map() }
  if (mode === 'drift' && confirm) await confirmDrift(changed)
  if (mode === 'check') {
    const unanswered = confirm ? await holdAgainstWholeBase(misses) : []
    const open = misses.filter(({ excuse }) => !excuse)
    if (confirm) confirmation = await confirmChanges(changed, open)
    else confirmation.grounds = unconfirmedGrounds(changed, open)
    for (const [screened, trials] of unanswered) confirmation.askedAgain.set(screened, trials)
    for (const miss of open) {
      if (!confirm) miss.excuse = 'No fresh call was made to confirm it.'
      else if (!survives(miss, changedCases, confirmation.askedAgain)) miss.excuse = 'Fresh calls did not confirm it.'
    }
  }

  const failures = reportFailures(suites, changedCases, confirmation.askedAgain)
  const grounds = [
    ...regressionGrounds(changed),
    ...confirmation.grounds,
    ...misses.map(limitGround),
    ...(failures.grounds.some(({ kind, gates }) => kind === 'incomplete' && gates) ? [] : nothingEvaluated(suites)),
    ...(mode === 'check' ? staleRecordings(suites) : []),
    ...failures.grounds,
  ]
  return {
    verdict: verdictOf(grounds),
    grounds,
    suites: suites.map(({ suite, base, variants, removedVariants, onHeadCases }) => {
      const labelled = variants.map((variant) => labelVariant(variant, changedCases, onHeadCases))
      return { suite, baseSuite: base, variants: labelled, removedVariants, ranking: rank(labelled) }
    }),
    ruleChanges,
    compared: suites.some(({ variants }) => variants.some(isCompared)),
    caveats: [
      ...failures.caveats,
      ...unpairedVariants(suites),
      ...basesThatPassNothing(suites),
      ...staleEdits(suites),
      ...caveatsOn(changed),
      ...confirmation.caveats,
    ],
  }
}

function regressionGrounds(changed: readonly ChangedCase[]): Ground[] {
  const regressed = changed.filter(({ label }) => label === 'regressed')
  return [true, false].flatMap((gates) =>
    [...groupBy(regressed, (entry) => (gatesAlone(entry) === gates ? entry.suite : undefined))].map(
      ([{ name, policy }, { length }]): Ground => {
        const excuse = { any: 'in quarantine', net: 'where only a net loss fails', report: 'which only reports' }[
          policy
        ]
        const message = `${plural(length, 'confirmed regression')} in ${name}${gates ? '' : `, ${excuse}`}.`
        return { kind: 'regression', suite: name, message, gates }
      },
    ),
  )
}

function unconfirmedGrounds(changed: readonly ChangedCase[], misses: readonly Miss[]): Ground[] {
  const matters = ({ suite, screened }: ChangedCase) =>
    suite.policy !== 'report' && screened.case.quarantine === undefined
  const open = changed.some((entry) => isSuspect(entry) && matters(entry) && !(entry.label && gatesAlone(entry)))
  if (!open && misses.length === 0) return []
  return [
    { kind: 'incomplete', message: 'Some cases look worse, and no fresh call was made to confirm it.', gates: true },
  ]
}

function nothingEvaluated(suites: readonly ScreenedSuite[]): Ground[] {
  const scored = suites.some(({ variants }) =>
    variants.some(({ cases }) => cases.some(({ head }) => scoredTrial(head))),
  )
  return scored ? [] : [{ kind: 'incomplete', message: 'No case was scored: nothing evaluated.', gates: true }]
}
