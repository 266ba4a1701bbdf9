import { setTimeout as sleep } from 'node:timers/promises'
import type { Answer } from '../../core/answer.js'
import { digest } from '../../core/fingerprint.js'
import type { CaseResult } from '../case-result.js'
import type { Harness } from '../harness.js'
import { NO_CALL, type Observation, observe } from '../observation.js'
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
const outcomeOf = ({ id, status, score, output }: CaseResult) => JSON.stringify([id, status, score, output])

/** A replay in which the answers of half the cases are spoilt must change those cases and no other. It makes no call. */
async function holds(order: typeof rowInTurn, harness: Harness, seen: Observation): Promise<boolean> {
  let [latest, overlaps] = [0, false]
  // A script that limits itself to the cases that are needed gets no spoilt answer, and needs no order.
  const only = seen.results.slice(0, 1).map(({ id }) => id)
  const { results } = await observe(harness, { only, isRepeat: true }, async (call, index): Promise<Answer> => {
    latest = index
    if (index === 0) overlaps = await sleep(OVERLAP_MS).then(() => latest > 0)
    const { answer, fingerprint } = seen.calls[index] ?? {}
    if (!answer || overlaps) throw NO_CALL
    return isSpoilt(order(index, seen)) || call.fingerprint !== fingerprint ? spoilt(answer) : answer
  }).catch(() => ({ results: [] }))
  const after = new Set(results.map(outcomeOf))
  const changed = seen.results.flatMap((result, row) => (after.has(outcomeOf(result)) ? [] : [row]))
  return !overlaps && changed.length >= FEWEST_CHANGES && changed.every(isSpoilt)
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
