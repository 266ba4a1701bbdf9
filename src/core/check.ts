import type { Answer } from './answer.js'
import type { Model } from './model.js'
import type { Ask, Request } from './request.js'
import type { Case } from './suite.js'

/** The part of an answer that is scored, or why it is not there. */
export type Extracted = { output: string } | { missing: string }

export interface Extract {
  /** Equal for equal settings, and readable: `tag: answer`. */
  definition: string
  /** `text` is the answer's text, or what an earlier extract made of it. */
  apply(text: string, answer: Answer, testCase: Case): Extracted | Promise<Extracted>
}

export interface StepResult {
  name: string
  request: Request
  fingerprint: string
  answer: Answer
  /** After the step's `extract`; the whole text when that found nothing. */
  output: string
}

export interface CheckInput {
  /** What is scored: the last step's output. */
  output: string
  answer: Answer
  steps: StepResult[]
  testCase: Case
  ask: Ask
}

export interface Finding {
  passed: boolean
  /** From 0 to 1. */
  score: number
  /** Plain text, which may quote the answer. */
  reason: string
  /** The judge's own words. */
  judgement?: string
}

export interface CheckResult extends Finding {
  name: string
  weight: number
}

export interface Check {
  /** The user's name for it, else its type. Rates are reported by name. */
  name: string
  weight: number
  /** Equal for equal checks, including their judge and the code they run, and readable: `contains: refund`. */
  definition: string
  /** One entry for each call that it makes when it runs, so that a dry run can count them. */
  models?: Model[]
  /** The step of a chain that it reads. A variant without that step is not scored by it. */
  step?: string
  /** It expects an empty answer, which would otherwise fail before any check. */
  acceptsEmpty?: boolean
  /** It scores a truncated or refused answer as it stands. Unless all of a case's checks do, such an answer fails. */
  acceptsUnfinished?: boolean
  /** Throws a CallError when it cannot score. */
  run(input: CheckInput): Finding | Promise<Finding>
}
