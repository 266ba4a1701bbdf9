import { ConfigError } from '../core/errors.js'
import { type Api, readPullRequest } from './api.js'
import type { Job } from './job.js'
import { labellingOf, lastLabelling } from './label-history.js'
import { labelsOf, type Payload, type PullRequest, payloadField } from './payloads.js'
import type { CheckTask, Task } from './task.js'
import { doubtAboutLabeller } from './write-access.js'

/** Approves one run, as data, of the commit that was the head when a maintainer added it. */
export const RUN_LABEL = 'promptgate:run'
const DEPENDABOT = 'dependabot[bot]'

interface EventFacts {
  outsider: boolean
  mayBeRetargeted?: boolean
  labels?: string[]
  labelled?: { label: string; by: string }
  asData?: { approved: boolean }
}

function checkTask(job: Job, api: Api, pull: PullRequest, circumstances: EventFacts): CheckTask {
  const { outsider, mayBeRetargeted, labels = labelsOf(pull), labelled, asData } = circumstances
  const { number, head, base } = pull
  const fork = isFork(pull)
  return {
    kind: 'check',
    subject: {
      kind: 'pull-request',
      number,
      headCommit: head.sha,
      baseBranch: base.ref,
      mayBeRetargeted,
      stacked: Boolean(pull.stack),
      labels,
      labelled,
      async labellingOf(label) {
        // The events may lag behind a removal, so the pull request itself is asked.
        const now = labels.includes(label) ? labels : await readPullRequest(api, number).then(labelsOf, () => undefined)
        return now && (now.includes(label) ? labellingOf(job, api, pull, label) : 'absent')
      },
      readOnly: fork,
      byDependabot: outsider && !fork,
      asData,
    },
    head: { number, commit: head.sha, readOnly: fork && !asData, approved: asData?.approved ?? false },
  }
}

const isFork = ({ head, base }: PullRequest) => !head.repo || head.repo.full_name !== base.repo?.full_name

/** The head was written by someone who cannot push to this repository. */
function isOutsider(pull: PullRequest, actors: (string | undefined)[]): boolean {
  return isFork(pull) || [pull.user?.login, ...actors].includes(DEPENDABOT)
}

const closed = (pull: PullRequest): Task => ({ kind: 'skip', reason: `Pull request ${pull.number} is closed.` })

function addedLabel(payload: Payload): string | undefined {
  if (payload.action === 'labeled') return payload.label?.name
  if (payload.action !== 'label_updated') return undefined
  // Gitea can add several in one event.
  const names = (payload.changes?.added_labels ?? []).map((label) => label.name)
  return names.find((name) => name.startsWith('promptgate')) ?? names[0]
}

export async function pullRequestTask(job: Job, api: Api, payload: Payload): Promise<Task> {
  const pull = payloadField(payload, 'pull_request')
  if (payload.action === 'closed' || pull.state === 'closed') return closed(pull)

  const label = addedLabel(payload)
  const by = payload.sender?.login ?? job.actor
  const [now, doubt, latest] = await Promise.all([
    label || job.rerun ? readPullRequest(api, pull.number).catch(() => undefined) : undefined,
    label ? doubtAboutLabeller(job, api, by) : undefined,
    label && job.rerun ? lastLabelling(api, pull, label) : undefined,
  ])
  const replaced = latest && latest.by !== by ? `it has since been removed, and added by ${latest.by}` : undefined
  const reason = label && (staleness(job, label, pull, now) ?? replaced ?? doubt?.reason)
  const ignored = label && reason ? { label, reason } : undefined
  const labelled = label && !ignored ? { label, by } : undefined
  const outsider = isOutsider(pull, [job.actor])
  // A fork's token may be refused the answer. Its job must still see an acceptance that a trusted job has stored.
  const struck = doubt && (doubt.denied || !outsider) ? label : undefined
  const labels = labelsOf(now ?? pull).filter((name) => name !== struck)

  const asData = job.event === 'pull_request' ? undefined : { approved: !outsider || labelled?.label === RUN_LABEL }
  const mayBeRetargeted = payload.action !== 'opened' && payload.action !== 'synchronize'
  return { ...checkTask(job, api, pull, { outsider, mayBeRetargeted, labels, labelled, asData }), ignored }
}

/** A job can start, or be run again, long after its event. */
function staleness(job: Job, label: string, then: PullRequest, now: PullRequest | undefined): string | undefined {
  if (!now) return job.rerun ? 'this is a re-run, and the pull request could not be read again' : undefined
  if (!labelsOf(now).includes(label)) return 'it has since been removed'
  return job.rerun && now.head.sha !== then.head.sha ? 'this is a re-run for an earlier commit' : undefined
}

/** Only someone with write access can dispatch a workflow. */
export async function dispatchedTask(job: Job, api: Api, approval: { number: number; commit: string }): Promise<Task> {
  const pull = await readPullRequest(api, approval.number)
  if (pull.state === 'closed') return closed(pull)
  if (pull.head.sha !== approval.commit) {
    throw new ConfigError(
      `The head of pull request ${pull.number} is ${pull.head.sha}, not ${approval.commit}. ` +
        'Review that commit, then start the run again with it.',
    )
  }
  return checkTask(job, api, pull, { outsider: isOutsider(pull, [job.actor]), asData: { approved: true } })
}

export async function workflowRunTask(job: Job, api: Api, payload: Payload): Promise<Task> {
  const run = payloadField(payload, 'workflow_run')
  // The payload's own list of pull requests is empty for forks.
  const head = `${run.head_repository?.owner.login}:${run.head_branch}`
  const open = await api.attempt((client) =>
    client.paginate(client.rest.pulls.list, { ...api.repository, state: 'open', head, per_page: 100 }),
  )
  const candidates = open.filter(
    (candidate) =>
      candidate.head.sha === run.head_sha && candidate.head.repo?.full_name === run.head_repository?.full_name,
  )
  // One branch can have a pull request into each of several bases.
  const pull = candidates.find((candidate) => labelsOf(candidate).includes(RUN_LABEL)) ?? candidates[0]
  if (!pull) return { kind: 'skip', reason: `No open pull request has ${run.head_sha} as its head.` }
  const outsider = isOutsider(pull, [job.actor, run.actor?.login])
  const asked = labelsOf(pull).includes(RUN_LABEL) ? await labellingOf(job, api, pull, RUN_LABEL) : undefined
  // Only in a run that the labeller set off. The author could else start any number, each with a new cap on cost.
  const approved = !outsider || (asked?.mayWrite === true && asked.isForHead && asked.by === run.actor?.login)
  return checkTask(job, api, pull, { outsider, asData: { approved } })
}
