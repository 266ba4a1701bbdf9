/** The last adding of a label that is on a pull request. */
export interface Labelling {
  by: string
  /** Milliseconds since the epoch. */
  at: number
  /** Undefined where the API does not tell. */
  mayWrite?: boolean
  /** The API shows that it came after this head was pushed, and that no other has been since. */
  isForHead: boolean
}

interface PullRequest {
  kind: 'pull-request'
  number: number
  headCommit: string
  baseBranch: string
  /** No push came with this event, so the test merge may be onto an earlier base branch. */
  mayBeRetargeted?: boolean
  /** In one of GitHub's native stacks. */
  stacked?: boolean
  labels: string[]
  /** This event added the label, and `by` is a verified maintainer. */
  labelled?: { label: string; by: string }
  /** Asks the API, for a label that this event did not add. Undefined where it does not tell. Never rejects. */
  labellingOf?(label: string): Promise<Labelling | 'absent' | undefined>
  /** A fork: its own run has no secrets, and a refused write is expected. */
  readOnly: boolean
  /** Its own run gets the workflow's `permissions`, but only Dependabot's secrets. */
  byDependabot?: boolean
  /** The PR is read only as git blobs of `headCommit`, and calls are made only when approved. */
  asData?: { approved: boolean }
}

/** What is being checked. */
export type Subject =
  | { kind: 'local'; ref?: string }
  | { kind: 'merge-group'; number?: number; baseBranch: string; baseCommit: string; labels?: string[] }
  | PullRequest

/** What is being recorded as a baseline. */
export interface Push {
  branch: string
  /** Answer afresh, and report what the model now does differently. */
  refresh: boolean
  /** The pull requests that this push may have merged. */
  pullRequestHints: number[]
}
