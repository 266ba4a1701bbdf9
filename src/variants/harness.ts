import { type Answer, SLOTS } from '../core/answer.js'
import type { Check } from '../core/case.js'
import { CallError } from '../core/errors.js'
import type { Request } from '../core/request.js'
import type { Memory } from '../core/suite.js'
import type { Variant } from '../core/variant.js'
import { failureOf } from '../harness/answered-case.js'
import type { CaseResult } from '../harness/case-result.js'
import type { FirstRun } from '../harness/first-run.js'
import type { Harness } from '../harness/process-run.js'
import { createRepeats } from '../harness/repeats.js'
import { ONLY_STEP, type VariantHeading } from './steps.js'

const resultBehind = new WeakMap<Answer, CaseResult>()

/** The only check of a harness's case: what the harness itself said of it. */
export const HARNESS_CHECK: Check = {
  name: 'harness',
  weight: 1,
  definition: 'harness',
  acceptsEmpty: true,
  acceptsUnfinished: true,
  run({ answer }) {
    const result = resultBehind.get(answer)
    if (!result) throw new CallError('check', 'A harness scores only its own answers.')
    const passed = result.status === 'passed'
    return { passed, score: result.score ?? Number(passed), reason: result.reason || `it ${result.status}` }
  },
}

/** The team's own eval script or tests, once `first` has shown their cases. */
export function harnessVariant(heading: VariantHeading, harness: Harness, first: FirstRun, memory: Memory): Variant {
  const firstAnswers = new Map(first.cases.map((answered) => [answered.result.id, answered]))
  const again = createRepeats(harness, first, memory)
  // From the answers, so that a retried job, which may run no code, comes to the same verdict.
  const findings = new Set<boolean | undefined>()
  return {
    ...heading,
    settings: [{ label: 'harness', text: JSON.stringify(harness.settings), location: heading.location }],
    models: [],
    extracts: [],
    runsOwnCode: true,
    isCodeInDoubt: () => findings.has(false) || !findings.has(true),
    rehearse: async () => {},

    async run({ id }, ask, slot) {
      if (slot === undefined) throw new Error('A harness must be told which answer is wanted.')
      const known = firstAnswers.get(id)
      if (!known) throw first.failure ?? new CallError('unavailable', `${harness.runner.label} has no such case there.`)
      const answered = slot === SLOTS.first || failureOf(known) ? known : await again({ id, slot, ask })
      const failure = failureOf(answered)
      if (failure) throw failure
      findings.add(answered.ranOwnCode)

      const { result, requests, events = [] } = answered
      const output = result.output ?? events.at(-1)?.output ?? ''
      // A case is unchanged when it made the same calls and came to the same result. Unseen calls leave only its files.
      const content = JSON.stringify([id, requests ?? harness.version, result.status, result.score, result.output])
      const answer: Answer = { text: output, stop: 'end', cost: requests ? 0 : undefined, latencyMs: 0, at: 0 }
      const request: Request = {
        kind: 'recorded',
        messages: [{ role: 'user', content }],
        answer: { ...answer, text: result.output ?? '' },
      }
      await ask(request)
      resultBehind.set(answer, result)
      return { events: [...events, { name: ONLY_STEP, request, answer, output }], output }
    },
  }
}
