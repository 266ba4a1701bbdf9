import { setTimeout as sleep } from 'node:timers/promises'
import { digest } from '../../core/fingerprint.js'
import type { Harness } from '../harness.js'
import { NO_CALL, type Observation } from '../observation.js'
import { changedRows } from './changed-rows.js'
import { spoilt } from './spoilt-answer.js'

/** A wrong order puts each changed case among the spoilt half only by chance. */
const FEWEST_CHANGES = 8
/** Long enough for a script that makes calls side by side to send its second. */
const OVERLAP_MS = 200

/** The row of the nth call, when a script takes one case after another. */
export const rowInTurn = (index: number, { results, calls }: Observation) =>
  Math.floor((index * results.length) / calls.length)
/** The same, when it takes each step for all cases, such as answering and then judging. */
const rowInStages: typeof rowInTurn = (index, { results }) => index % results.length

const isSpoilt = (row: number) => row > 0 && digest(String(row)) < '8'

/** A replay in which the answers of half the cases are spoilt must change those cases and no other. It makes no call. */
async function holds(order: typeof rowInTurn, harness: Harness, seen: Observation): Promise<boolean> {
  let [latest, overlaps] = [0, false]
  const changed = await changedRows(harness, seen, async (call, index) => {
    latest = index
    if (index === 0) overlaps = await sleep(OVERLAP_MS).then(() => latest > 0)
    const { answer, fingerprint } = seen.calls[index] ?? {}
    if (!answer || overlaps) throw NO_CALL
    return isSpoilt(order(index, seen)) || call.fingerprint !== fingerprint ? spoilt(answer) : answer
  })
  return !overlaps && changed !== undefined && changed.length >= FEWEST_CHANGES && changed.every(isSpoilt)
}

/** Places calls by their order, where a replay bears that out. */
export async function attributedByOrder(harness: Harness, seen: Observation): Promise<Observation> {
  const { results, calls } = seen
  if (calls.length % results.length > 0 || results.length < 2 * FEWEST_CHANGES) return seen
  for (const order of calls.length > results.length ? [rowInTurn, rowInStages] : [rowInTurn]) {
    if (!(await holds(order, harness, seen))) continue
    const idOf = (index: number) => results[order(index, seen)]?.id ?? []
    return { ...seen, calls: calls.map((call, index) => ({ ...call, cases: [idOf(index)].flat() })) }
  }
  return seen
}
