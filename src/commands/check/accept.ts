import type { Acceptance } from '../../core/history.js'
import type { Subject } from '../../core/subject.js'
import { acceptedFingerprints } from '../../gate/acceptance.js'
import type { Gated, GateRun } from '../../gate/gate-run.js'
import type { Session } from '../session/session.js'

interface LabelDecision {
  /** What the gate is to apply. */
  offered: GateRun['acceptance']
  /** `toStore` was given or withdrawn in this very run. */
  settle(gated: Gated): { accepted?: { by: string }; toStore?: Acceptance }
}

/** An acceptance counts while its label stays on the pull request and its fingerprints stay the head's. */
export async function readLabels(
  session: Session,
  subject: Subject,
  label: string,
  stored?: Acceptance,
): Promise<LabelDecision> {
  const standing = stored?.withdrawn ? undefined : stored
  if (subject.kind === 'local') return { offered: undefined, settle: () => ({}) }
  const pull = subject.kind === 'pull-request' ? subject : undefined
  const isOn = subject.labels?.includes(label)
  const own = isOn && pull?.labelled?.label === label ? pull.labelled : undefined
  // An event's labels may be older than a stored acceptance, so they alone do not take one back.
  const now = !own && (isOn || standing) ? await pull?.labellingOf?.(label) : undefined
  const last = now === 'absent' ? undefined : now
  // The label was added after all that is stored, so its own run stored nothing, and this one acts in its place.
  const isNewer = last !== undefined && last.at > (standing?.at ?? 0)
  if (!last?.mayWrite && (isOn === false || (isNewer && last.mayWrite === false))) {
    // Where someone else added the label, the writer's must have been taken off before. A merge group's labels are fresh.
    const isKnown = !pull || now === 'absent' || isNewer || last?.mayWrite === false
    const withdrawn: Acceptance | undefined = standing && { ...standing, at: session.startedAt, withdrawn: true }
    return { offered: undefined, settle: () => ({ toStore: isKnown ? withdrawn : undefined }) }
  }

  const missed = isNewer && last.mayWrite && last.isForHead ? last : undefined
  const labelled = own ?? missed
  const by = (labelled ?? standing)?.by
  return {
    offered: labelled ? 'granted' : standing?.fingerprints,
    settle({ rows, acceptance, comparison }) {
      if (acceptance !== 'accepted' && comparison.acceptable && (by || subject.labels)) {
        const why = by
          ? `The acceptance by ${by} has lapsed, because the requests changed since.`
          : `The label ${label} is on this pull request, but no maintainer's acceptance is recorded for it.`
        session.notices.push(`${why} To accept this verdict, remove the label ${label} and add it again.`)
      }
      return {
        accepted: by && acceptance === 'accepted' ? { by } : undefined,
        toStore: labelled && { by: labelled.by, at: session.startedAt, fingerprints: acceptedFingerprints(rows) },
      }
    },
  }
}
