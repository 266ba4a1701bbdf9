import { CallError } from '../core/errors.js'
import { digest } from '../core/fingerprint.js'
import type { ModelCall } from '../core/request.js'
import { groupBy } from '../primitives/group-by.js'
import { memoised } from '../primitives/scheduling.js'
import { rowInTurn } from './attribution/by-order.js'
import type { CaseResult } from './case-result.js'
import { callsBehind, type Observation, type SeenCall } from './observation.js'

/** One case in one run. */
export interface AnsweredCase {
  result: CaseResult
  /** A hash of the model calls that it may rest on. Undefined when the run made none that was seen. */
  requests?: string
  /** For a repeat on the base: whether it is shown that it used none of the head's changes. */
  ranOwnCode?: boolean
  /** Not stored. Each of a run's calls is among those of one case, so that their costs add up. */
  events?: ModelCall[]
  /** Not stored. Why one of its model calls has no answer. */
  failure?: CallError
}

const hashOf = memoised((calls: SeenCall[]) =>
  digest(
    calls
      .map(({ fingerprint }) => fingerprint)
      .sort()
      .join(),
  ),
)

export function answeredCases(seen: Observation): AnsweredCase[] {
  const { results, calls } = seen
  const shown = groupBy(
    calls.map((call, index) => ({ call, id: call.cases[0] ?? results[rowInTurn(index, seen)]?.id })),
    ({ id }) => id,
  )
  return results.map(({ texts: _, ...result }) => {
    const behind = callsBehind(seen)(result.id)
    const events = (shown.get(result.id) ?? []).flatMap(({ call: { request, answer } }, index) =>
      answer ? [{ name: `call ${index + 1}`, request, answer, output: answer.text }] : [],
    )
    // The harness may have scored the error itself, as a failure or even as a pass.
    const failure = behind.find((call) => call.failure)?.failure
    return { result, requests: calls.length > 0 ? hashOf(behind) : undefined, events, failure }
  })
}

export function unanswered(id: string, failure: CallError): AnsweredCase {
  return { result: { id, status: 'error', reason: failure.message }, failure }
}

/** Why the case has no score, if it has none. */
export function failureOf({ result: { status, reason }, failure }: AnsweredCase): CallError | undefined {
  if (status === 'skipped') {
    const remedy = 'Let it run, delete it, or list it under "quarantine".'
    return new CallError('rejected', `It is now skipped${reason ? ` (${reason})` : ''}. ${remedy}`)
  }
  if (failure) return failure
  return status === 'error' ? new CallError('transient', reason || 'The harness reported an error.') : undefined
}
