import type { ScreenedCase } from '../core/comparison.js'
import type { Failure } from '../core/errors.js'
import type { ScoredTrial, Trial } from '../core/run.js'
import type { ChangedCase, FreshPair, Side } from './changed-case.js'

export interface FreshPairs {
  /** Fresh trials asked for so far. Replayed ones count, or a retried job would go further than the first did. */
  readonly calls: number
  /** One round: a pair for each entry, all at once. It is added to the case's `pairs`; undefined for an error. */
  draw(round: readonly ChangedCase[]): Promise<(FreshPair | undefined)[]>
  drawHead(screened: ScreenedCase): Promise<Trial>
}

/**
 * `fresh` replays by number. So each of a case's numbers is handed out once, whichever test asks, and before anything is
 * awaited: no answer is evidence twice, and timing decides nothing.
 */
export function createFreshPairs(): FreshPairs {
  const drawn = new Map<ScreenedCase, number>()
  let calls = 0

  function nextNumber(screened: ScreenedCase): number {
    const number = drawn.get(screened) ?? 0
    drawn.set(screened, number + 1)
    return number
  }

  function ask(screened: ScreenedCase, side: Side, number: number): Promise<Trial> {
    calls++
    return screened.fresh(side, number)
  }

  async function askBoth(changed: ChangedCase) {
    const { screened, callable } = changed
    const number = nextNumber(screened)
    const [base, head] = await Promise.all([
      callable.base ? ask(screened, 'base', number) : undefined,
      callable.head ? ask(screened, 'head', number) : undefined,
    ])
    return { changed, base, head }
  }

  return {
    get calls() {
      return calls
    },
    async draw(round) {
      const answered = await Promise.all(round.map(askBoth))
      return answered.map(({ changed, base, head }) => record(changed, base, head))
    },
    drawHead: (screened) => ask(screened, 'head', nextNumber(screened)),
  }
}

export function callsPerPair({ callable }: ChangedCase): number {
  return Number(callable.base) + Number(callable.head)
}

/** Asking again cannot help: the model is retired, its key is gone, the code does not start or the request is refused. */
export function isPermanent({ kind }: Failure): boolean {
  return kind === 'unavailable' || kind === 'rejected'
}

function record(changed: ChangedCase, base: Trial | undefined, head: Trial | undefined): FreshPair | undefined {
  if (head?.kind === 'error') {
    changed.error ??= { failure: head.failure, base, head }
    return undefined
  }
  if (base?.kind === 'error') {
    if (!isPermanent(base.failure)) {
      changed.error ??= { failure: base.failure, base, head: head ?? changed.head }
      return undefined
    }
    changed.callable.base = false
    changed.baseFailure ??= base.failure
  }
  const { passMark } = changed
  const passes = (trial: ScoredTrial) => (passMark === undefined ? trial.passed : trial.score >= passMark)
  const freshBase = base?.kind === 'scored' ? base : undefined
  const pair = {
    base: freshBase,
    head,
    basePassed: passes(freshBase ?? changed.base),
    headPassed: passes(head ?? changed.head),
  }
  changed.pairs.push(pair)
  return pair
}
