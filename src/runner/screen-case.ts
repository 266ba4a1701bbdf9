import { appliesToSteps } from '../checks/score.js'
import { sameChecks } from '../compare/pairing.js'
import type { ScreenedCase } from '../core/comparison.js'
import { passes, type Result, type Trial } from '../core/run.js'
import type { Case } from '../core/suite.js'
import type { Ledger } from './ledger.js'
import { withBaseSteps } from './renamed-steps.js'
import {
  type Attempt,
  answerTask,
  fingerprintOfAttempt,
  type Slots,
  scoreAttempt,
  type Task,
  trialSlots,
} from './trial.js'

export interface Ledgers {
  head: Ledger
  /** The head's own, except when fresh answers are held against stored ones. */
  base: Ledger
}

export interface CaseTasks {
  head: Task
  base?: Task
  trials: { head: number; base: number }
}

/** A screened case, with a way to answer either side again in other slots. */
export type Screened = Omit<ScreenedCase, 'fresh'> & { again(side: 'base' | 'head', slots: Slots): Promise<Trial> }

/** How one side is answered and scored. `fallback` is set once the base's version of the checks counts as well. */
interface Side {
  task: Task
  ledger: Ledger
  rules: Case
  fallback?: Case
}

const FIRST = trialSlots(0)

function sameExtracts(base: Task, head: Task): boolean {
  return (
    base.variant.steps.length === head.variant.steps.length &&
    base.case.extract?.definition === head.case.extract?.definition &&
    base.variant.steps.every(
      (step, index) => step.extract?.definition === head.variant.steps[index]?.extract?.definition,
    )
  )
}

function sameSingleRequest({ first, variant }: Task, head: Task): boolean {
  return variant.steps.length === 1 && 'request' in first && 'request' in head.first
    ? first.fingerprint === head.first.fingerprint
    : false
}

async function orByBaseChecks(trial: Trial, attempt: Attempt, side: Side, slots: Slots): Promise<Trial> {
  if (!side.fallback || passes(trial) || attempt.failure) return trial
  const other = await scoreAttempt(attempt, side.fallback, side.ledger, slots)
  if (other.kind === 'error') return other.failure.kind === 'check' || trial.kind === 'error' ? trial : other
  return other.passed ? { ...other, byBaseChecks: true } : trial
}

async function runTrial(side: Side, slots: Slots): Promise<Trial> {
  const attempt = await answerTask(side.task, side.ledger, slots)
  return orByBaseChecks(await scoreAttempt(attempt, side.rules, side.ledger, slots), attempt, side, slots)
}

async function firstTrial(side: Side): Promise<{ attempt: Attempt; trial: Trial }> {
  const attempt = await answerTask(side.task, side.ledger, FIRST)
  return { attempt, trial: await scoreAttempt(attempt, side.rules, side.ledger, FIRST) }
}

async function resultOf(side: Side, attempt: Attempt, first: Trial, trials: number): Promise<Result> {
  const later = Array.from({ length: trials - 1 }, (_, index) => runTrial(side, trialSlots(index + 1)))
  return {
    case: side.task.case,
    fingerprint: fingerprintOfAttempt(attempt),
    trials: later.length === 0 ? [first] : [first, ...(await Promise.all(later))],
  }
}

function withExtractOf(rules: Case, { extract }: Case): Case {
  return rules.extract === extract ? rules : { ...rules, extract }
}

/** Answers and scores one case on both sides, like with like: the head's checks, and each side's own `extract`. */
export async function screenCase(tasks: CaseTasks, ledgers: Ledgers): Promise<Screened> {
  const testCase = tasks.head.case
  const head: Side = { task: tasks.head, ledger: ledgers.head, rules: testCase }
  const base: Side | undefined = tasks.base && {
    task: tasks.base,
    ledger: ledgers.base,
    rules: withBaseSteps(withExtractOf(testCase, tasks.base.case), tasks.base.variant, tasks.head.variant),
  }
  const again = (side: 'base' | 'head', slots: Slots) => runTrial(side === 'base' && base ? base : head, slots)
  const checksChanged = base !== undefined && !sameChecks(base.task.case, testCase)
  const alike = base !== undefined && base.ledger === head.ledger && sameExtracts(base.task, head.task)

  if (!base || (alike && sameSingleRequest(base.task, head.task))) {
    const { attempt, trial } = await firstTrial(head)
    const result = await resultOf(head, attempt, trial, tasks.trials.head)
    return {
      case: testCase,
      head: result,
      base: base && { ...result, case: base.task.case },
      changed: false,
      checksChanged,
      again,
    }
  }

  // The head asks first: where both sides need one answer from the user's code, the work tree gives it.
  const [ofHead, ofBase] = await Promise.all([firstTrial(head), firstTrial(base)])
  const changed = !alike || fingerprintOfAttempt(ofHead.attempt) !== fingerprintOfAttempt(ofBase.attempt)

  // A PR may change the output's format together with its checks. The base must not then read as all-failing.
  if (changed && checksChanged && !ofBase.attempt.failure && !passes(ofBase.trial)) {
    const own = await scoreAttempt(ofBase.attempt, base.task.case, base.ledger, FIRST)
    if (own.kind === 'scored' && own.passed) {
      base.fallback = base.task.case
      head.fallback = withExtractOf(base.task.case, testCase)
      ofBase.trial = { ...own, byBaseChecks: true }
      ofHead.trial = await orByBaseChecks(ofHead.trial, ofHead.attempt, head, FIRST)
    } else if (own.kind === 'scored') {
      // The head's own code may be unable to read the old format at all.
      if (ofBase.trial.kind === 'error' && ofBase.trial.failure.kind === 'check') ofBase.trial = own
    } else if (own.failure.kind !== 'unavailable' && !passes(ofHead.trial)) {
      ofBase.trial = own
    }
  }

  // A check on a step that only the head has says nothing against it.
  const shared = testCase.checks.filter((check, index) =>
    appliesToSteps(base.rules.checks[index] ?? check, base.task.variant.steps),
  )
  if (!head.fallback && shared.length < testCase.checks.length && passes(ofBase.trial)) {
    head.fallback = { ...testCase, checks: shared }
    ofHead.trial = await orByBaseChecks(ofHead.trial, ofHead.attempt, head, FIRST)
  }

  const [headResult, baseResult] = await Promise.all([
    resultOf(head, ofHead.attempt, ofHead.trial, tasks.trials.head),
    resultOf(base, ofBase.attempt, ofBase.trial, tasks.trials.base),
  ])
  return { case: testCase, head: headResult, base: baseResult, changed, checksChanged, again }
}
