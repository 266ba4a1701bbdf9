import type { Answer } from '../core/answer.js'
import type { Memory } from '../core/suite.js'
import { parseJson } from '../text/json.js'
import { type AnsweredCase, plainAnswer } from './answered-case.js'
import { type Harness, requestFor } from './harness.js'

/** Results as the text of an answer, in which they are stored and redacted like any other. */
export const resultsAnswer = (cases: AnsweredCase[]): Answer =>
  plainAnswer(JSON.stringify(cases.map(({ result, answer }) => ({ result, answer }))))

export async function recallResults(harness: Harness, memory: Memory, version: string, slot: string, id?: string) {
  const stored = await memory.recall(requestFor(harness, version, plainAnswer(''), id), slot)
  const cases = stored && (parseJson(stored.text) as unknown as AnsweredCase[] | undefined)
  return cases && { cases, loaded: stored?.loaded }
}
