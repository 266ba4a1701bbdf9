import { isAllCaptured } from '../../core/answer.js'
import type { Failure } from '../../core/errors.js'
import { cacheBehind, fails, isAskedBy, passes, type ScoredTrial, type Trial } from '../../core/run.js'
import type { RepeatBudget } from '../../core/suite.js'
import { gatesAlone } from '../row.js'
import type { ChangedCase } from './changed-case.js'

/** Enough to see a case that fails half the time in 98 runs of 100. A larger budget gives more. */
const ANSWERS_PER_CASE = 6
const CALLS_PER_FURTHER_ANSWER = 10
/** Dollars a token for a model of unknown price: as much as the dearest ones ask. */
const DEAR = { input: 5e-6, output: 25e-6 }

type Paid = Trial['answers']

/** What a repeat of this trial pays for. A target whose model calls are all captured costs those, and nothing of its own. */
function paidFor(trial: Trial, { row }: ChangedCase): Paid {
  const isFree = ({ fingerprint, stored, isJudges }: Paid[number]) =>
    !isJudges && (isAskedBy(row.base.trials[0], fingerprint) || (stored && isAllCaptured(stored)))
  return trial.answers.filter((answer) => !isFree(answer))
}

const sum = <T>(items: readonly T[], of: (item: T) => number) => items.reduce((total, item) => total + of(item), 0)

function dollarsOf(answers: Paid): number {
  return sum(answers, ({ stored }) => {
    const { input = 0, output = 0 } = stored?.usage ?? {}
    return stored?.cost ?? input * DEAR.input + output * DEAR.output
  })
}

/** How many more answers each of `steady` can have. It rests on stored facts alone, so a retry decides the same. */
function affordableRounds(cases: readonly ChangedCase[], steady: readonly ChangedCase[], budget: RepeatBudget): number {
  const spent = cases.flatMap((changed) => changed.row.head.trials.flatMap((trial) => paidFor(trial, changed)))
  const round = steady.flatMap((changed) => paidFor(changed.head, changed))
  const roundsWithin = (limit: number, measure: (answers: Paid) => number) =>
    measure(round) === 0 ? Number.POSITIVE_INFINITY : Math.floor((limit - measure(spent)) / measure(round) + 1e-9)
  return Math.min(
    roundsWithin(budget.calls, ({ length }) => length),
    roundsWithin(budget.dollars, dollarsOf),
  )
}

/** The run may make no more calls, which takes nothing from the answer that the case has. */
const isDeclined = ({ kind }: Failure) => kind === 'budget' || kind === 'withheld' || kind === 'unavailable'

/** One answer misses half of the cases that now fail half the time. So while few cases changed, each is asked again. */
export async function repeatPassingCases(cases: readonly ChangedCase[], budget: RepeatBudget): Promise<void> {
  const steady = cases.filter(
    ({ row, head, move, callable }) =>
      gatesAlone(row) && callable.head && move === 'level' && head.passed && row.base.trials.every(passes),
  )
  const most = Math.max(ANSWERS_PER_CASE, Math.floor(budget.calls / CALLS_PER_FURTHER_ANSWER))
  const askable = steady.filter((changed) => paidFor(changed.head, changed).some(({ isJudges }) => !isJudges))
  const rounds = affordableRounds(cases, askable, budget)

  async function repeat(changed: ChangedCase): Promise<void> {
    const { row, varied } = changed
    const length = Math.min(rounds, most - row.head.trials.length)
    const drawn = await Promise.all(Array.from({ length }, (_, n) => row.again('head', `repeat-${n}`, varied)))
    changed.repeats = drawn.filter((trial) =>
      trial.kind === 'error' ? !isDeclined(trial.failure) : !cacheBehind(trial),
    )
  }
  if (rounds > 0) await Promise.all(askable.map(repeat))
  // The suite's own `trials` are scored by the head's checks alone, and so cannot speak where the base's count.
  for (const changed of steady)
    if (!changed.row.headByBaseChecks) changed.laterTrials = changed.row.head.trials.slice(1)
}

export const hasLapsed = ({ laterTrials, repeats }: ChangedCase): boolean =>
  laterTrials.some(fails) || !repeats.every(passes)

/** Makes a suspect of a case that passed at first and failed later. */
export function suspectIfLapsed(changed: ChangedCase): void {
  const failed = [...changed.laterTrials, ...changed.repeats].find(fails) as ScoredTrial | undefined
  if (failed) Object.assign(changed, { head: failed, move: 'worse', isLate: true })
  const head = changed.repeats.find((trial) => trial.kind === 'error')
  if (head && !failed) changed.stuck = { why: { kind: 'head-error', failure: head.failure, inFreshCall: true }, head }
}
