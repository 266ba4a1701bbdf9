import { acceptedFingerprints, applyAcceptance } from '../compare/acceptance.js'
import type { Comparison } from '../core/comparison.js'
import type { Acceptance } from '../core/history.js'
import type { Subject } from '../core/subject.js'
import type { Session } from './session.js'

export interface Decision {
  comparison: Comparison
  accepted?: { by: string }
  /** Given or withdrawn in this very run, so it is not stored yet. */
  toStore?: Acceptance
}

/** An acceptance counts while its label stays on the pull request and its fingerprints stay the head's. */
export function decideAcceptance(
  session: Session,
  comparison: Comparison,
  { subject, label, stored }: { subject: Subject; label: string; stored?: Acceptance },
): Decision {
  if (subject.kind === 'local') return { comparison }
  const standing = stored?.withdrawn ? undefined : stored
  if (subject.labels?.includes(label) === false) {
    return { comparison, toStore: standing && { ...standing, at: session.startedAt, withdrawn: true } }
  }
  const labelled = subject.kind === 'pull-request' && subject.labelled?.label === label ? subject.labelled : undefined
  const granted = labelled && { by: labelled.by, at: session.startedAt, fingerprints: acceptedFingerprints(comparison) }
  const acceptance = granted ?? standing
  const applied = acceptance && applyAcceptance(comparison, acceptance)
  if (acceptance && applied?.state === 'accepted') {
    return { comparison: applied.comparison, accepted: { by: acceptance.by }, toStore: granted }
  }
  if (comparison.verdict === 'fail' && (acceptance || subject.labels)) {
    const why = acceptance
      ? `The acceptance by ${acceptance.by} has lapsed, because the requests changed since.`
      : `The label ${label} is on this pull request, but no maintainer's acceptance is recorded for it.`
    session.notices.push(`${why} To accept this verdict, remove the label ${label} and add it again.`)
  }
  return { comparison, toStore: granted }
}
