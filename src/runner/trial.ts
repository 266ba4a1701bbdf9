import { answerText } from '../checks/answer-text.js'
import { scoreAnswer } from '../checks/score.js'
import { type Answer, answerKey } from '../core/answer.js'
import type { StepResult } from '../core/check.js'
import { CallError, ConfigError, type Failure } from '../core/errors.js'
import { digest, fingerprintOf } from '../core/fingerprint.js'
import type { Ask, Request } from '../core/request.js'
import type { Trial } from '../core/run.js'
import type { Case, Variant } from '../core/suite.js'
import { costOf } from '../providers/cost.js'
import type { Ledger } from './ledger.js'

/** One case on one variant, with its first request made. */
export interface Task {
  variant: Variant
  case: Case
  first: { request: Request; fingerprint: string } | Failure
}

/** Which answers a trial takes: `steps` for the variant's requests, `judges` for its checks'. */
export interface Slots {
  steps: string
  judges: string
}

/** The steps that were answered, and what stopped the rest. */
export interface Attempt {
  steps: StepResult[]
  /** The model's answer lacks a part that is needed. This fails the case. */
  missing?: string
  failure?: Failure
  /** The request that drew the failure. */
  unanswered?: string
}

/** Equal answers share one judgement, so a judge's noise alone cannot tell two trials or two sides apart. */
export function trialSlots(trial: number): Slots {
  return { steps: String(trial), judges: '0' }
}

function failureOf(error: unknown): Failure {
  if (error instanceof CallError) return { kind: error.kind, message: error.message }
  throw error
}

/** Lets a ConfigError through, so that a bad template ends the run before any call. */
export async function prepareTask(variant: Variant, testCase: Case): Promise<Task> {
  try {
    const [step] = variant.steps
    if (!step) throw new ConfigError(`variant "${variant.name}" has no step. Give it a prompt.`, variant.location)
    const request = await step.request(testCase, {})
    return { variant, case: testCase, first: { request, fingerprint: fingerprintOf(request) } }
  } catch (error) {
    return { variant, case: testCase, first: failureOf(error) }
  }
}

/** A stored answer carries the price of its day; the config's own price comes first. */
function priced(request: Request, answer: Answer): Answer {
  return 'model' in request && request.model.price ? { ...answer, cost: costOf(request.model, answer) } : answer
}

export async function answerTask(task: Task, ledger: Ledger, slots: Slots): Promise<Attempt> {
  const steps: StepResult[] = []
  if (!('request' in task.first)) return { steps, failure: task.first }
  let { request, fingerprint } = task.first
  try {
    for (const step of task.variant.steps) {
      const isLater = steps.length > 0
      if (isLater) {
        request = await step.request(task.case, Object.fromEntries(steps.map(({ name, output }) => [name, output])))
        fingerprint = fingerprintOf(request)
      }
      const answer = priced(request, await ledger.answer(answerKey(fingerprint, slots.steps), request, isLater))
      const result = { name: step.name, request, fingerprint, answer, output: answerText(answer) }
      const extracted =
        answer.stop === 'end' && step.extract && (await step.extract.apply(answer.text, answer, task.case))
      steps.push(result)
      if (answer.stop !== 'end') break
      if (!extracted) continue
      if ('missing' in extracted) return { steps, missing: extracted.missing }
      result.output = extracted.output
    }
    return { steps }
  } catch (error) {
    // Templates were checked at load, so a later step can only lack what an earlier answer should have held.
    if (error instanceof ConfigError && steps.length > 0) return { steps, missing: error.problem }
    return { steps, failure: failureOf(error), unanswered: fingerprint }
  }
}

export function fingerprintOfAttempt({ steps, unanswered }: Attempt): string {
  const reached = steps.map((step) => step.fingerprint)
  if (unanswered !== undefined) reached.push(unanswered)
  return reached.length > 1 ? digest(reached.join()) : (reached[0] ?? '')
}

/** `rules` is the case whose checks apply, which on the base side is the head's. */
export async function scoreAttempt(attempt: Attempt, rules: Case, ledger: Ledger, slots: Slots): Promise<Trial> {
  const { steps, missing, failure } = attempt
  const last = steps.at(-1)
  if (failure || !last) return { kind: 'error', steps, failure: failure ?? { kind: 'rejected', message: 'No answer.' } }
  const ask: Ask = async (request, objection) =>
    ledger.answer(answerKey(fingerprintOf(request), slots.judges), request, true, objection)
  try {
    const input = { output: last.output, answer: last.answer, steps, testCase: rules, ask }
    const score = await scoreAnswer(input, rules.checks, { missing, passMark: rules.passMark })
    let cost: number | undefined = 0
    let latencyMs = 0
    for (const { answer } of steps) {
      cost = cost === undefined || answer.cost === undefined ? undefined : cost + answer.cost
      latencyMs += answer.latencyMs
    }
    const { passed, checks, label, output } = score
    return { kind: 'scored', passed, score: score.score, checks, label, output, steps, cost, latencyMs }
  } catch (error) {
    return { kind: 'error', steps, failure: failureOf(error) }
  }
}
