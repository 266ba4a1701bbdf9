import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { commitFiles } from '../baseline/commit-files.js'
import { headCommit } from '../baseline/repository.js'
import { ConfigError } from '../core/errors.js'
import type { Files } from '../core/files.js'
import type { Project } from '../core/suite.js'
import { workTreeFiles } from '../suite/work-tree.js'
import type { Session } from './session.js'

/** A base's files, in a project where a build step or a secret supplies some that no commit has. */
export interface BaseFiles extends Files {
  /** The uncommitted file whose absence from the base this message is about. */
  uncommittedIn(message: string): Promise<string | undefined>
}

/** Nothing matches outside the commit. */
function matchesIn(files: Files, patterns: readonly string[]): Promise<string[]> {
  return files.glob(patterns).catch((error) => (error instanceof ConfigError ? [] : Promise.reject(error)))
}

async function absentFrom(files: Files, paths: string[]): Promise<string[]> {
  const matches = await Promise.all(paths.map((path) => matchesIn(files, [path])))
  return paths.filter((_, index) => matches[index]?.length === 0)
}

async function absentFromHead(session: Session, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return []
  const repository = await session.repository()
  return absentFrom(await commitFiles(repository, await headCommit(repository), { useCheckout: true }), paths)
}

/** Those that are on disk and not in the work tree's commit. */
async function uncommitted(session: Session, paths: string[]): Promise<string[]> {
  return absentFromHead(
    session,
    paths.filter((path) => existsSync(join(session.root, path))),
  )
}

/** A sparse checkout lacks files too, so the disk alone cannot tell. */
export async function deleted(session: Session, paths: string[]): Promise<string[]> {
  return absentFromHead(
    session,
    paths.filter((path) => !existsSync(join(session.root, path))),
  )
}

/** Lends the base the head's uncommitted case files. A lent prompt would hide the very change that is to be checked. */
export async function withUncommittedCases(session: Session, files: Files, head: Project): Promise<BaseFiles> {
  const workTree = workTreeFiles(session.root)
  const caseFiles = new Set<string>()
  for (const { cases } of head.suites) for (const { location } of cases) caseFiles.add(location.file)
  caseFiles.delete(session.configPath)
  const lent = new Set(await uncommitted(session, await absentFrom(files, [...caseFiles])))
  const asked = new Set<string>()
  return {
    ...files,
    read(path) {
      asked.add(path)
      return (lent.has(path) ? workTree : files).read(path)
    },
    async glob(patterns) {
      for (const pattern of patterns) asked.add(pattern)
      const borrowed = lent.size === 0 ? [] : (await workTree.glob(patterns)).filter((path) => lent.has(path))
      if (borrowed.length === 0) return files.glob(patterns)
      const own = await matchesIn(files, patterns)
      // On a laptop, a new file beside the base's own is one that the change adds.
      return own.length > 0 && !session.options.ci ? own : [...own, ...borrowed].sort()
    },
    async uncommittedIn(message) {
      const named = [...asked].filter((path) => !lent.has(path) && message.includes(posix.basename(path)))
      return (await uncommitted(session, await absentFrom(files, named)))[0]
    },
  }
}
