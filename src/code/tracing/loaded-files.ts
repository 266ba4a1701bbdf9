import { realpathSync } from 'node:fs'
import { relative, sep } from 'node:path'
import type { Trace } from '../../core/code.js'
import { onConfigError } from '../../core/errors.js'
import type { Files } from '../../core/files.js'
import { digest } from '../../core/fingerprint.js'
import { getOrCreate, once } from '../../primitives/scheduling.js'
import { isWithin } from '../programs/head-paths.js'
import { programPath } from '../programs/program-path.js'
import { isLockFile, lockFilesOf } from './lock-files.js'

/** Git knows a file by its real path, and the code may reach it through a linked folder or a workspace's link. */
function behindLinks(path: string): string {
  try {
    return realpathSync.native(path)
  } catch {
    return path
  }
}

/** The repository's files that some processes have read. `patterns` are those that `depends-on` lists. */
export function loadedFiles(files: Files, patterns: string[]) {
  const traces = new Map<Trace, number>()
  const read = new Set<string>()
  const kindsOfLock = new Set<RegExp | undefined>()
  // Once a run, since the code may write a file that it has read.
  const hashes = new Map<string, Promise<string>>()
  const inRepository = once(() => files.glob(['.']).catch((): string[] => []))
  const unlisted = once(async () => {
    const leftOut = patterns.filter((pattern) => pattern.startsWith('!'))
    const [all, listed] = await Promise.all([files.glob(['.', ...leftOut]), files.glob(patterns)])
    const others = new Set(all)
    for (const path of listed) others.delete(path)
    return others
  })

  function all(): string[] {
    for (const [trace, known] of traces) {
      const paths = trace.seen('read')
      traces.set(trace, paths.size)
      const added = paths.size > known ? [...paths].slice(known) : []
      for (const path of added) if (!isWithin(programPath('.'), path)) kindsOfLock.add(lockFilesOf(path))
      for (const path of added.flatMap((one) => (isWithin(trace.root, one) ? [one, behindLinks(one)] : []))) {
        const name = isWithin(trace.root, path) ? relative(trace.root, path).replaceAll(sep, '/') : ''
        if (name && !/(^|\/)(node_modules|site-packages)\//.test(name)) read.add(name)
      }
    }
    return [...read].sort()
  }

  const unlistedLocks = once(async () => [...(await unlisted())].filter(isLockFile))

  /** A lock file stands for the installed packages that were read, if it is in a folder above the code. */
  async function locksAbove(names: string[]): Promise<string[]> {
    const isAbove = (lock: string, kind: RegExp) => names.some((name) => name.startsWith(lock.replace(kind, '')))
    const locks = names.length > 0 ? await unlistedLocks().catch(() => []) : []
    return locks.filter((lock) => [...kindsOfLock].some((kind) => kind?.test(lock) && isAbove(lock, kind)))
  }

  async function hash(paths: string[]): Promise<string> {
    const hashOf = (path: string) => getOrCreate(hashes, path, () => files.hash([path]).catch(() => ''))
    return digest((await Promise.all(paths.map(hashOf))).join())
  }

  return {
    follow: (trace: Trace) => getOrCreate(traces, trace, () => 0),
    loaded: all,
    text: (path: string) =>
      onConfigError(
        () => files.read(path)?.toString(),
        () => undefined,
      ),
    isListed: async (path: string) => (await inRepository()).includes(path),
    hash,
    /** Those that `depends-on` neither lists nor leaves out, and that git does not ignore. */
    async unlisted() {
      const names = all()
      const candidates = names.length > 0 ? await unlisted().catch(() => new Set(names)) : undefined
      const paths = [...new Set([...names.filter((name) => candidates?.has(name)), ...(await locksAbove(names))])]
      return paths.length > 0 ? { paths, hash: await hash(paths) } : undefined
    },
  }
}
