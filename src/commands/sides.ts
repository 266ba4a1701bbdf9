import { posix } from 'node:path'
import { fetchCommit, forkCommits, pullRequestBase } from '../baseline/base-commit.js'
import { commitFiles } from '../baseline/commit-files.js'
import { GitError } from '../baseline/git.js'
import { localBase } from '../baseline/local-base.js'
import type { Repository } from '../baseline/repository.js'
import { ConfigError, formatLocation } from '../core/errors.js'
import type { Files } from '../core/files.js'
import type { Subject } from '../core/subject.js'
import type { Project } from '../core/suite.js'
import type { Session } from './session.js'
import { type BaseFiles, deleted, withUncommittedCases } from './uncommitted.js'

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

/** The config's path on the base: the same, or that of the one config which the change moved or renamed. */
async function configOnBase(session: Session, files: Files): Promise<string | undefined> {
  const { configPath } = session
  if (files.read(configPath)) return configPath
  const configs = await files.glob(['**/promptgate.{yaml,yml}', `**/${posix.basename(configPath)}`])
  const gone = await deleted(session, configs)
  return gone.length === 1 ? gone[0] : undefined
}

/** The message may quote a case, and a config that does not load cannot say which of its cases are held out. */
function describeBreak({ message, location }: ConfigError, head: Project): string {
  const holdsOut = head.suites.some(({ cases }) => cases.some(({ holdout }) => holdout))
  if (!holdsOut) return `The base's config is broken: ${message}`
  return `The base's config is broken${location ? ` at ${formatLocation(location)}` : ''}. The error may quote a holdout case, and is not shown.`
}

/** Rejects with a GitError when the base may hold something to compare with that cannot be had. */
export async function loadBase(session: Session, { commit, fork }: BaseCommit, head: Project): Promise<BaseProject> {
  const repository = await session.repository()
  const committed = await commitFiles(repository, commit, { useCheckout: true })
  const trusted = fork && fork.trusted !== commit ? await trustedFiles(repository, fork) : undefined
  let files: BaseFiles | undefined
  try {
    const configPath = await configOnBase(session, committed)
    if (configPath === undefined) return { absent: `The base has no ${session.configPath}.` }
    // A fork's head is not the work tree.
    files = fork ? undefined : await withUncommittedCases(session, committed, head)
    return { project: await session.load({ files: files ?? committed, trusted, head, configPath }) }
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    // Such a base is not broken, and to call it so would pass every pull request unchecked.
    const lacking = await files?.uncommittedIn(error.message)
    if (lacking === undefined) return { absent: describeBreak(error, head) }
    throw new GitError(
      `${lacking} is not committed, so the base's version of it is unknown. Commit it, or have a prompt function or a target make it, and list only its sources in "depends-on".`,
    )
  }
}
