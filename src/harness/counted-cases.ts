import { CallError } from '../core/errors.js'
import { canonicalJson } from '../text/json.js'
import { type AnsweredCase, unanswered } from './answered-case.js'
import { type CaseResult, isScored, wasRun } from './case-result.js'
import { lostCases, type SideResults } from './lost-cases.js'

const NOT_GONE =
  'The base has a result for it, and this run has none, so the run may have stopped early. If you removed the case, ' +
  'nothing shows that: give its row an "id" or an "input" that is written in a file, or list it under "quarantine".'

interface Counted {
  /** With the base's cases that the head skipped or lacks, so that they get a row and cannot pass. */
  results: CaseResult[]
  missing: AnsweredCase[]
  /** Whether there is nothing on the base that it could be held against. */
  isNew(result: CaseResult): boolean
}

/** The head's cases, as the base's results complete them. */
export async function countedCases(head: SideResults, base: SideResults | undefined): Promise<Counted> {
  const before = new Map(base?.results.filter(wasRun).map((result) => [result.id, result]))
  const { gone = [], unexplained = [] } = base ? await lostCases(base, head) : {}
  const inputs = new Set(head.results.map(({ input }) => canonicalJson(input)))
  // A failing case may have passed on the base under another name, or in a file that did not load there.
  const mayHaveHadIt =
    gone.some(({ status }) => status !== 'failed') || base?.results.some(({ status }) => status === 'error')
  return {
    results: [...head.results, ...unexplained].filter((result) => wasRun(result) || before.has(result.id)),
    missing: unexplained.map((result) => unanswered(result, NOT_GONE)),
    isNew({ id, status }) {
      const namesake = before.get(id)
      // An id that is a place in a list goes to another case when one is put in before it.
      const isSameCase = namesake && (namesake.input == null || !inputs.has(canonicalJson(namesake.input)))
      return before.size > 0 && !isSameCase && (status === 'passed' || !mayHaveHadIt)
    },
  }
}

const REMEMBERED = new CallError(
  'transient',
  'It called a model on the base, and this run made no call at all, so its answer may be remembered from an earlier run. ' +
    'Turn the cache of your harness off. If it has no calls to capture any more, set "capture: false".',
)

/** A cache that git ignores is in the work tree and not in the base's checkout, and answers for the prompt of its day. */
export function doubtingRemembered(head: AnsweredCase[], base: AnsweredCase[]): AnsweredCase[] {
  if (head.some(({ answer }) => answer.captured)) return head
  const called = new Set(base.flatMap(({ result, calls }) => (calls?.length ? result.id : [])))
  return head.map((one) => (called.has(one.result.id) && isScored(one.result) ? { ...one, failure: REMEMBERED } : one))
}
