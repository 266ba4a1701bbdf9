import { hash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import picomatch from 'picomatch'
import { ConfigError, messageOf } from '../core/errors.js'
import { hashFiles, lfsObjectId } from '../core/file-hash.js'
import { matchFiles } from '../core/file-patterns.js'
import { type Files, MAX_FILE_BYTES } from '../core/files.js'
import { checkedCommit } from './ancestry.js'
import { openBlobs } from './blobs.js'
import { type Entry, isSafeToWrite, LIST_TREE, parseTree, resolvePath } from './commit-tree.js'
import type { Repository } from './repository.js'
import { once } from './scheduling.js'

interface CommitFilesOptions {
  /** Takes Git LFS content and submodules from the checkout, where it has those very objects. Never for a fork's commit. */
  useCheckout?: boolean
}

function lfsContent(id: string, places: readonly string[]): Buffer | undefined {
  for (const place of places) {
    if (!existsSync(place) || !statSync(place).isFile() || statSync(place).size > MAX_FILE_BYTES) continue
    const content = readFileSync(place)
    if (hash('sha256', content) === id) return content
  }
  return undefined
}

/** What `action` gives, or undefined when the commit cannot give it. */
function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch (error) {
    if (error instanceof ConfigError) return undefined
    throw error
  }
}

/** The files of a commit that has been fetched, read from git objects. */
export async function commitFiles(
  repository: Repository,
  commit: string,
  { useCheckout = false }: CommitFilesOptions = {},
): Promise<Files> {
  const [commits, checkout] = await Promise.all([repository.commits(), repository.checkout()])
  const entries = parseTree(await commits.run([...LIST_TREE, checkedCommit(commit)], { env: commits.lazyFetching }))
  const blobs = openBlobs(repository, commits, checkout.partial)
  const entered = new Set<string>()
  let folder: string | undefined

  function enter(submodule: string): void {
    const entry = entries.get(submodule)
    if (!entry || entered.has(submodule)) return
    const where = `${submodule} is a submodule, and`
    if (!useCheckout) throw new ConfigError(`${where} only this repository's own files are read for this commit.`)
    try {
      const listing = repository.git.runSync([`--git-dir=${submodule}/.git`, ...LIST_TREE, entry.id])
      for (const [path, inner] of parseTree(listing, submodule)) entries.set(path, inner)
      entered.add(submodule)
    } catch {
      throw new ConfigError(
        `${where} the checkout lacks its commit ${entry.id.slice(0, 7)}. ` +
          'Check out with `submodules: recursive` and `fetch-depth: 0`.',
      )
    }
  }

  /** A Map's iterator also visits the entries that are added on the way: nested submodules. */
  const enterAll = once(() => {
    for (const [path, { kind }] of entries) if (kind === 'submodule') ifPossible(() => enter(path))
  })
  const tree = { entry: (path: string) => entries.get(path), linkTarget: (link: Entry) => `${blobs.read(link)}`, enter }

  function fileAt(path: string): Entry | undefined {
    const entry = entries.get(resolvePath(tree, path))
    return entry?.kind === 'file' ? entry : undefined
  }

  function contentOf(path: string, entry: Entry): Buffer {
    const blob = blobs.read(entry)
    const id = useCheckout ? lfsObjectId(blob) : undefined
    if (id === undefined) return blob
    const cached = join(checkout.gitFolder, 'lfs', 'objects', id.slice(0, 2), id.slice(2, 4), id)
    // The loader explains a pointer that stays one.
    return lfsContent(id, [cached, join(repository.root, path)]) ?? blob
  }

  function read(path: string): Buffer | undefined {
    const entry = fileAt(path)
    const content = entry && contentOf(path, entry)
    if (content && content.length > MAX_FILE_BYTES) {
      throw new ConfigError(`${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it into smaller files.`)
    }
    return content
  }

  function preload(paths: readonly string[]): void {
    blobs.load(paths.flatMap((path) => ifPossible(() => fileAt(path)) ?? []))
  }

  function* contents(paths: readonly string[]): Iterable<[string, Buffer]> {
    for (const path of paths) {
      const content = read(path)
      if (content) yield [path, content]
    }
  }

  async function checkOut(): Promise<string> {
    enterAll()
    const root = repository.temporaryFolder()
    folder = root
    const written = [...entries].filter(([path, { kind }]) => kind !== 'submodule' && isSafeToWrite(path))
    // Links come last, so that nothing is written through one.
    const ordered = ['file', 'link'].flatMap((kind) => written.filter(([, entry]) => entry.kind === kind))
    try {
      for await (const [path, entry] of blobs.passing(ordered)) {
        const place = join(root, path)
        mkdirSync(dirname(place), { recursive: true })
        if (entry.kind === 'link') symlinkSync(blobs.read(entry), place)
        else writeFileSync(place, contentOf(path, entry), { mode: entry.executable ? 0o755 : 0o644 })
      }
    } catch (error) {
      throw new ConfigError(`Could not check out ${commit.slice(0, 7)} into a temporary folder: ${messageOf(error)}`)
    }
    return root
  }

  return {
    commit,
    read,
    preload,
    async glob(patterns) {
      enterAll()
      const wanted = patterns.filter((pattern) => !pattern.startsWith('!'))
      // Refuses a pattern that starts outside the commit, or in a submodule that is not at hand.
      for (const pattern of wanted) resolvePath(tree, picomatch.scan(pattern).base)
      const matches = matchFiles(patterns, [...entries.keys(), ...wanted])
      blobs.load(matches.flatMap((path) => entries.get(path) ?? []).filter(({ kind }) => kind === 'link'))
      return matches.filter((path) => ifPossible(() => fileAt(path)))
    },
    async hash(paths) {
      preload(paths)
      return hashFiles(contents(paths))
    },
    directory: once(checkOut),
    async close() {
      if (folder !== undefined) await rm(folder, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}
