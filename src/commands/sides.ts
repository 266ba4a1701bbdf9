import { fetchCommit, forkCommits, localBase, pullRequestBase } from '../baseline/base-commit.js'
import { commitFiles } from '../baseline/commit-files.js'
import type { Repository } from '../baseline/repository.js'
import { ConfigError } from '../core/errors.js'
import type { Files } from '../core/files.js'
import type { Subject } from '../core/subject.js'
import type { Project } from '../core/suite.js'
import type { Session } from './session.js'

/** A pull request that is read as data: its commit, and the one whose config is trusted. */
interface Fork {
  head: string
  trusted: string
}

export interface BaseCommit {
  commit: string
  name: string
  branch?: string
  fork?: Fork
}

/** `absent` says why there is nothing to compare with. */
type BaseProject = { project: Project; absent?: undefined } | { project?: undefined; absent: string }

export async function findBaseCommit(repository: Repository, subject: Subject): Promise<BaseCommit> {
  if (subject.kind === 'local') return localBase(repository, subject.ref)
  const branch = { name: subject.baseBranch, branch: subject.baseBranch }
  if (subject.kind === 'merge-group') {
    await fetchCommit(repository, subject.baseCommit)
    return { commit: subject.baseCommit, ...branch }
  }
  if (!subject.asData) return { commit: await pullRequestBase(repository, subject), ...branch }
  const { base, ...fork } = await forkCommits(repository, subject)
  return { commit: base, ...branch, fork }
}

function trustedFiles(repository: Repository, fork: Fork): Promise<Files> {
  return commitFiles(repository, fork.trusted, { useCheckout: true })
}

export async function loadForkHead(session: Session, fork: Fork): Promise<Project> {
  const repository = await session.repository()
  const [files, trusted] = await Promise.all([commitFiles(repository, fork.head), trustedFiles(repository, fork)])
  return session.load({ files, trusted })
}

/** Rejects with a GitError when the base may hold something to compare with that cannot be had. */
export async function loadBase(session: Session, { commit, fork }: BaseCommit, head: Project): Promise<BaseProject> {
  const repository = await session.repository()
  const files = await commitFiles(repository, commit, { useCheckout: true })
  const trusted = fork && fork.trusted !== commit ? await trustedFiles(repository, fork) : undefined
  try {
    if (!files.read(session.configPath)) return { absent: `The base has no ${session.configPath}.` }
    return { project: await session.load({ files, trusted, head }) }
  } catch (error) {
    if (error instanceof ConfigError) return { absent: `The base's config is broken: ${error.message}` }
    throw error
  }
}
