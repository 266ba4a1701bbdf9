import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { globSync } from 'tinyglobby'

const changedAt = (path: string) => statSync(path).mtimeMs

/** Watches for the file that a command writes, so that one from an earlier run is never read as its result. */
export function watchResults(pattern: string, cwd: string) {
  const plain = resolve(cwd, pattern)
  const matches = () => (existsSync(plain) ? [plain] : globSync(pattern, { cwd, absolute: true }))
  const before = new Map(matches().map((path) => [path, changedAt(path)]))
  const earlier = before.has(plain) ? readFileSync(plain) : undefined
  const written = () => matches().filter((path) => changedAt(path) !== before.get(path))
  return {
    written,
    /** Leaves the user with the results of the whole first run, and not with those of a confirmation. */
    undo(): void {
      if (earlier) writeFileSync(plain, earlier)
      else for (const path of written()) if (!before.has(path)) rmSync(path)
    },
  }
}
