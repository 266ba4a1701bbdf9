import { fetchCommit, forkCommits, localBase, pullRequestBase } from '../baseline/base-commit.js'
import { commitFiles } from '../baseline/commit-files.js'
import type { Repository } from '../baseline/repository.js'
import { ConfigError, messageOf } from '../core/errors.js'
import type { Files } from '../core/files.js'
import type { Subject } from '../core/subject.js'
import type { Project } from '../core/suite.js'
import type { Session } from './session.js'

export interface BaseCommit {
  commit: string
  name: string
  branch?: string
  /** Set when the pull request is read as data: its commit, and the one whose config is trusted. */
  fork?: { head: string; trusted: string }
}

export type BaseProject =
  | { kind: 'loaded'; project: Project }
  /** There is nothing to compare with, and that is in order. */
  | { kind: 'absent'; reason: string }
  /** There may be something to compare with, but it cannot be had. */
  | { kind: 'unreadable'; reason: string }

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

export async function loadForkHead(session: Session, fork: { head: string; trusted: string }): Promise<Project> {
  const repository = await session.repository()
  const [files, trusted] = await Promise.all([
    commitFiles(repository, fork.head),
    commitFiles(repository, fork.trusted),
  ])
  return session.load({ files, trusted })
}

/** Notes when the commit cannot give a file that it holds, which must not be mistaken for a broken config. */
function watchReads(files: Files, onFailure: (error: unknown) => void): Files {
  return {
    ...files,
    read(path) {
      try {
        return files.read(path)
      } catch (error) {
        onFailure(error)
        throw error
      }
    },
  }
}

export async function loadBase(session: Session, { commit, fork }: BaseCommit, head: Project): Promise<BaseProject> {
  let unreadable = false
  try {
    const repository = await session.repository()
    const files = watchReads(await commitFiles(repository, commit), () => {
      unreadable = true
    })
    if (!files.read(session.configPath)) return { kind: 'absent', reason: `The base has no ${session.configPath}.` }
    const trusted = fork && fork.trusted !== commit ? await commitFiles(repository, fork.trusted) : undefined
    return { kind: 'loaded', project: await session.load({ files, trusted, head }) }
  } catch (error) {
    if (error instanceof ConfigError && !unreadable) {
      return { kind: 'absent', reason: `The base's config is broken: ${error.message}` }
    }
    return { kind: 'unreadable', reason: `The base's files could not be read: ${messageOf(error)}` }
  }
}
