import type { Memory } from '../core/suite.js'
import { createQueue, getOrCreate, memoised } from '../primitives/scheduling.js'
import { HIDDEN } from '../secrets/mask.js'
import type { CaseResult } from './case-result.js'
import type { FirstRun } from './first-run.js'
import type { Harness } from './harness.js'
import { NO_CALL, type Observation, observe, type SeenCall } from './observation.js'

/** What the two sides of one harness know together. They take turns, so that the head learns from the base. */
const sharedIn = memoised(
  (_: Memory) => new Map<string, { needsAll: boolean; inTurn: ReturnType<typeof createQueue> }>(),
)

/**
 * Gives the way to run only some cases, for as long as that is shown to be fair. A test that needs an earlier one fails
 * alone on both sides, which would excuse a real break.
 */
export function runningAlone(harness: Harness, { cases, seen }: FirstRun, memory: Memory) {
  const { label, listsAllCases } = harness.runner
  const shared = getOrCreate(sharedIn(memory), label, () => ({ needsAll: false, inTurn: createQueue() }))
  const unproven = new Set(cases.flatMap(({ result }) => (result.status === 'passed' ? result.id : [])))

  function passAlone(ids: string[], results: CaseResult[]): boolean {
    for (const { id, status } of results) if (status === 'passed') unproven.delete(id)
    return !ids.some((id) => unproven.has(id))
  }

  /** With the answers that they passed with, where those are known. */
  async function replayAlone(only: string[]): Promise<CaseResult[]> {
    if (!seen?.calls.length) return []
    const answers = new Map(seen.calls.map(({ fingerprint, answer }) => [fingerprint, answer]))
    const replay = async ({ fingerprint }: SeenCall) => answers.get(fingerprint) ?? Promise.reject(NO_CALL)
    return (await observe(harness, { only, isRepeat: true }, replay).catch(() => undefined))?.results ?? []
  }

  return (ids: string[], run: (only?: string[]) => Promise<Observation>): Promise<Observation> =>
    shared.inTurn(async () => {
      // The harness knows such a case by another id.
      if (shared.needsAll || ids.some((id) => id.includes(HIDDEN))) return run()
      const alone = await run(ids)
      if (!listsAllCases || passAlone(ids, alone.results) || passAlone(ids, await replayAlone(ids))) return alone
      shared.needsAll = true
      return run()
    })
}
