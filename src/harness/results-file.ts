import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { globSync } from 'tinyglobby'

/** A glob may match years of dated files. A run adds to one of the latest, if to any. */
const MOST_KEPT = 20

const changedAt = (path: string) => statSync(path).mtimeMs

export interface Written {
  path: string
  whole: Buffer
  /** Where the file still starts with all that it held: the rest, as a file of its own. */
  grown?: Buffer
}

function growthOf(path: string, earlier: Buffer | undefined, whole: Buffer): Written['grown'] {
  if (!earlier?.length || whole.length <= earlier.length || !whole.subarray(0, earlier.length).equals(earlier)) return
  const added = whole.subarray(earlier.length)
  const header = earlier.subarray(0, /\.[ct]sv$/i.test(path) ? earlier.indexOf('\n') + 1 : 0)
  return added.indexOf(header) === 0 ? added : Buffer.concat([header, added])
}

/** Watches for the file that a command writes, so that one from an earlier run is never read as its result. */
export function watchResults(pattern: string, cwd: string) {
  const plain = resolve(cwd, pattern)
  const matches = () => (existsSync(plain) ? [plain] : globSync(pattern, { cwd, absolute: true }))
  const before = new Map(matches().map((path) => [path, changedAt(path)]))
  const latest = [...before].sort(([, a], [, b]) => b - a).slice(0, MOST_KEPT)
  const contents = new Map(latest.map(([path]) => [path, readFileSync(path)]))
  const changed = () => matches().filter((path) => changedAt(path) !== before.get(path))
  return {
    written: (): Written[] =>
      changed().map((path) => {
        const whole = readFileSync(path)
        return { path, whole, grown: growthOf(path, contents.get(path), whole) }
      }),
    /** Leaves the user with the results of the whole first run, and not with those of a confirmation. */
    undo(): void {
      for (const path of changed()) if (!before.has(path)) rmSync(path)
      for (const [path, bytes] of contents)
        if (!existsSync(path) || changedAt(path) !== before.get(path)) writeFileSync(path, bytes)
    },
  }
}
