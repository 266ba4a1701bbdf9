import type { Answer } from '../../core/answer.js'
import type { CaseResult } from '../case-result.js'
import type { Harness } from '../harness.js'
import { type Observation, observe, type SeenCall } from '../observation.js'

const outcomeOf = ({ id, status, score, output }: CaseResult) => JSON.stringify([id, status, score, output])

/**
 * Runs the harness on these answers, and gives the rows that come out otherwise. Undefined when it gives fewer rows, as
 * one does that crashes, or that limits itself to the cases that are needed and so has no use for this. It runs in a
 * copy, since a script may save the wrong answers in a cache, a snapshot or a report.
 */
export async function changedRows(
  harness: Harness,
  seen: Observation,
  answer: (call: SeenCall, index: number) => Promise<Answer>,
): Promise<number[] | undefined> {
  const only = seen.results.slice(0, 1).map(({ id }) => id)
  const again = await observe(harness, { only, isRepeat: true, inCopy: true }, answer).catch(() => undefined)
  if (again?.results.length !== seen.results.length) return undefined
  const after = new Set(again.results.map(outcomeOf))
  return seen.results.flatMap((result, row) => (after.has(outcomeOf(result)) ? [] : [row]))
}
