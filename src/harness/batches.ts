import { setImmediate as nextTurn } from 'node:timers/promises'
import { belongsToFreshPair } from '../core/answer.js'
import type { Ask } from '../core/request.js'
import { groupsBy } from '../primitives/group-by.js'
import { createQueue } from '../primitives/scheduling.js'

/** One more answer that is wanted for a case. */
export interface Draw {
  id: string
  slot: string
  ask: Ask
  /** Its `ask` gives model calls their first answers. */
  replaysModel?: boolean
}

/**
 * One run answers each case once, so the nth draws of all cases share a run. A call may go through the `ask` of any
 * draw in its run, so a slot that several cases share gets a run of its own, and no answer serves two runs. Nor
 * does a draw that replays share a run with one that must not.
 */
function runsFor<Item extends Draw>(draws: Item[]): [Item, ...Item[]][] {
  const counts = new Map<string, number>()
  return groupsBy(draws, ({ id, slot, replaysModel = false }) => {
    if (!belongsToFreshPair(`:${slot}`)) return `${replaysModel} in ${slot}`
    const series = `${replaysModel} ${id}`
    return `${replaysModel} ${counts.set(series, (counts.get(series) ?? 0) + 1).get(series)}`
  }).map((run) => run.sort((a, b) => (a.id < b.id ? -1 : 1)))
}

/** Gathers the draws that are asked for together. `run` gives the way to each one's answer. */
export function batched<Done>(
  run: (draws: [Draw, ...Draw[]]) => Promise<(id: string) => Done>,
): (draw: Draw) => Promise<Done> {
  let waiting: (Draw & { settle(done: Promise<Done>): void })[] = []
  const inTurn = createQueue()

  async function flush(): Promise<void> {
    await nextTurn()
    const runs = runsFor(waiting)
    waiting = []
    for (const draws of runs) {
      const ran = inTurn(() => run(draws))
      for (const { id, settle } of draws) settle(ran.then((answerOf) => answerOf(id)))
    }
  }

  return (draw) =>
    new Promise((settle) => {
      if (waiting.push({ ...draw, settle }) === 1) void flush()
    })
}
