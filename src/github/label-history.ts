import type { Labelling } from '../core/subject.js'
import type { Api } from './api.js'
import type { Job } from './job.js'
import type { PullRequest } from './payloads.js'
import { doubtAboutLabeller } from './write-access.js'

/** Such as `base_ref_changed` and `head_ref_force_pushed`. */
const MOVED = /_ref_|base_change/

/** Who added the label that is there now, and whether a branch was replaced since. Undefined where the API does not tell. */
export async function lastLabelling(api: Api, pull: PullRequest, label: string) {
  const query = { ...api.repository, issue_number: pull.number, per_page: 100 }
  const events = await api.attempt((client) => client.paginate(client.rest.issues.listEvents, query)).catch(() => [])
  const index = events.findLastIndex((entry) => 'label' in entry && entry.label?.name === label)
  const last = events[index]
  if (last?.event !== 'labeled' || !last.actor) return undefined
  const moved = events.slice(index).some(({ event }) => MOVED.test(event))
  return { by: last.actor.login, at: Date.parse(last.created_at), moved }
}

/** By the server's clock, as a commit's own date is whatever its author says. Undefined once there is another head. */
async function pushedAt(api: Api, { head }: PullRequest): Promise<number | undefined> {
  const [owner, repo] = head.repo?.full_name.split('/') ?? []
  if (!owner || !repo) return undefined
  const query = { owner, repo, ref: `refs/heads/${head.ref}`, per_page: 1 }
  const activity = await api.attempt((client) => client.rest.repos.listActivities(query)).catch(() => undefined)
  const push = activity?.data[0]
  return push?.after === head.sha ? Date.parse(push.timestamp) : undefined
}

/**
 * Who added a label, for a run that is not the label's own: GitHub drops a pending run when another event comes, and a
 * fork's run can store nothing.
 */
export async function labellingOf(
  job: Job,
  api: Api,
  pull: PullRequest,
  label: string,
): Promise<Labelling | undefined> {
  const [labelling, pushed] = await Promise.all([lastLabelling(api, pull, label), pushedAt(api, pull)])
  if (!labelling) return undefined
  const { by, at, moved } = labelling
  const doubt = await doubtAboutLabeller(job, api, by)
  const mayWrite = doubt && !doubt.denied ? undefined : !doubt
  return { by, at, mayWrite, isForHead: !moved && pushed !== undefined && pushed < at }
}
