import type { Trace } from '../../core/code.js'
import type { Files } from '../../core/files.js'
import { getOrCreate } from '../../primitives/scheduling.js'
import { redirectionOf } from '../programs/head-paths.js'

/** Follows what one target's processes do. */
export interface Watcher {
  /** For `CodeOptions`. */
  watch(trace: Trace): Promise<void>
  /** Whether it is shown that the calls so far used none of the head's changes. Undefined on the head's side. */
  ranOwnCode(): boolean | undefined
}

/** `patterns` are the files that can change an answer, from the root. */
export function createWatcher(files: Files, patterns: string[]): Watcher {
  const started = new Map<Trace, Promise<void>>()
  const doubts: (() => boolean)[] = []

  async function start(trace: Trace): Promise<void> {
    const sides = redirectionOf(trace.env)
    if (!sides) return
    const { watchForHead } = await import('./doubt.js')
    doubts.push(await watchForHead(trace, sides, files, patterns).catch(() => () => true))
  }

  return {
    watch: (trace) => getOrCreate(started, trace, () => start(trace)),
    ranOwnCode() {
      try {
        return doubts.length === 0 ? undefined : !doubts.some((isInDoubt) => isInDoubt())
      } catch {
        // A file that cannot be looked at may be the head's.
        return false
      }
    },
  }
}
