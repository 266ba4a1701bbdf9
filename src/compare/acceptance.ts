import type { ComparedCase, ComparedVariant, Comparison } from '../core/comparison.js'
import { digest } from '../core/fingerprint.js'
import type { Acceptance } from '../core/history.js'
import { verdictOf } from './verdict.js'

const variantsOf = (comparison: Comparison) => comparison.suites.flatMap(({ variants }) => variants)
const newRequests = ({ cases }: ComparedVariant) => cases.filter((entry) => entry.newRequest && entry.head?.fingerprint)

/** With the `extract`, which can break a case without changing its request. */
function fingerprintOf({ variant }: ComparedVariant, { head }: ComparedCase): string {
  const extracts = [...variant.steps, head?.case].flatMap((owner) => owner?.extract?.definition ?? [])
  const fingerprint = head?.fingerprint ?? ''
  return extracts.length === 0 ? fingerprint : digest(JSON.stringify([fingerprint, extracts]))
}

/** Only what the change brings, so that other changes to the base branch leave an acceptance standing. */
export function acceptedFingerprints(comparison: Comparison): string[] {
  const fingerprints = variantsOf(comparison).flatMap((variant) =>
    newRequests(variant).map((entry) => fingerprintOf(variant, entry)),
  )
  return [...new Set(fingerprints)].sort()
}

/** The regressions stay listed. What could not be evaluated cannot be accepted. */
export function applyAcceptance(
  comparison: Comparison,
  acceptance: Acceptance,
): { comparison: Comparison; state: 'accepted' | 'lapsed' | 'not-needed' } {
  if (comparison.verdict !== 'fail') return { comparison, state: 'not-needed' }
  if (!covers(new Set(acceptance.fingerprints), variantsOf(comparison))) return { comparison, state: 'lapsed' }
  const grounds = comparison.grounds.map((ground) =>
    ground.kind === 'incomplete' ? ground : { ...ground, gates: false },
  )
  return { comparison: { ...comparison, grounds, verdict: verdictOf(grounds) }, state: 'accepted' }
}

/**
 * A merge queue may run the accepted prompt on cases that reached the base branch later. Those bring new fingerprints
 * without replacing any, and are let through as long as they got no worse.
 */
function covers(accepted: ReadonlySet<string>, variants: readonly ComparedVariant[]): boolean {
  const present = new Set(variants.flatMap((variant) => variant.cases.map((entry) => fingerprintOf(variant, entry))))
  const noneReplaced = [...accepted].every((fingerprint) => present.has(fingerprint))
  return variants.every((variant) => {
    const requests = newRequests(variant)
    const unseen = requests.filter((entry) => !accepted.has(fingerprintOf(variant, entry)))
    return unseen.length === 0 || (noneReplaced && unseen.length < requests.length && unseen.every(isNoWorse))
  })
}

function isNoWorse({ base, change, likely }: ComparedCase): boolean {
  const addedByTheChange = base === undefined && change !== undefined
  return !addedByTheChange && change !== 'regressed' && change !== 'unconfirmed' && !likely
}
