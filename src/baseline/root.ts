import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

/** The top of the work tree that holds `folder`. In a linked worktree or a submodule, `.git` is a file. */
export function findRoot(folder: string): string | undefined {
  for (let current = resolve(folder); ; current = dirname(current)) {
    if (existsSync(join(current, '.git'))) return current
    if (dirname(current) === current) return undefined
  }
}
