import { GitError, linesOf } from './git.js'
import { isObjectId, readCommit } from './objects.js'
import type { Repository } from './repository.js'
import { type Scratch, WHOLE_HISTORY } from './scratch.js'

const DEPTHS = [64, 512, 4096, WHOLE_HISTORY]

export function checkedCommit(commit: string): string {
  if (!isObjectId(commit)) throw new GitError(`${JSON.stringify(commit)} is not a full commit id.`)
  return commit
}

export function branchRef(branch: string): string {
  // Git forbids these in a name, and in a refspec they would mean something.
  if (/[\0- :*?[\\^~]/.test(branch)) throw new GitError(`${JSON.stringify(branch)} is not a branch name.`)
  return `refs/heads/${branch}`
}

/** The commit graph: the user's, and privately as much more as a question needs. One question at a time. */
export interface Ancestry {
  /** The branch's tip on `origin`, undefined when it has no such branch. Also fetches `commits`. */
  fetchBranch(branch: string, commits?: readonly string[]): Promise<string | undefined>
  /** Undefined for unrelated histories. */
  mergeBase(one: string, other: string): Promise<string | undefined>
  /** The commit and its nearest ancestors, children before parents. */
  lineage(commit: string, limit: number): Promise<string[]>
}

async function shallowAmong(scratch: Scratch, revisions: readonly string[]): Promise<string[]> {
  const shallow = scratch.shallowCommits()
  if (shallow.size === 0) return []
  return linesOf(await scratch.run(['rev-list', ...revisions, '--'])).filter((commit) => shallow.has(commit))
}

export async function openAncestry(repository: Repository): Promise<Ancestry> {
  const scratch = await repository.scratch({ borrow: true })
  const filter = 'tree:0'
  // A full clone lacks only the newest commits.
  const firstDepth = scratch.shallowCommits().size > 0 ? DEPTHS[0] : undefined

  return {
    async fetchBranch(branch, commits = []) {
      const refspecs = [`+${branchRef(branch)}:refs/tip`, ...commits.map(checkedCommit)]
      const found = await scratch.fetch(refspecs, { depth: firstDepth, filter })
      return found ? (await readCommit(scratch, 'refs/tip'))?.id : undefined
    },
    async mergeBase(one, other) {
      for (const depth of [...DEPTHS, undefined]) {
        const exit = await scratch.attempt(['merge-base', one, other])
        if (!exit.ok && exit.complaint !== '') throw new GitError(exit.complaint)
        const [candidate] = linesOf(exit.stdout)
        // A better one could hide behind any cut-off commit that is not the candidate's ancestor.
        const cutOff = await shallowAmong(scratch, [one, other, ...(candidate ? [`^${candidate}`] : [])])
        if (cutOff.length === 0) return candidate
        if (depth !== undefined) await scratch.fetch(cutOff, { depth, filter })
      }
      throw new GitError('origin lacks part of the history')
    },
    async lineage(commit, limit) {
      const list = async (): Promise<string[]> =>
        linesOf(await scratch.run(['rev-list', '--date-order', `--max-count=${limit}`, commit, '--']))
      if (!(await readCommit(scratch, checkedCommit(commit)))) await scratch.fetch([commit], { depth: limit, filter })
      const known = await list()
      const shallow = scratch.shallowCommits()
      const cutOff = known.filter((ancestor) => shallow.has(ancestor))
      if (cutOff.length === 0 || known.length === limit) return known
      await scratch.fetch(cutOff, { depth: limit, filter })
      return list()
    },
  }
}
