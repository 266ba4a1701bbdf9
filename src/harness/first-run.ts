import { SLOTS } from '../core/answer.js'
import { CallError } from '../core/errors.js'
import type { Memory } from '../core/suite.js'
import { getOrCreate, memoised } from '../primitives/scheduling.js'
import { type AnsweredCase, answeredCases } from './answered-case.js'
import { attributedByText } from './attribution/by-text.js'
import { type Observation, observe } from './observation.js'
import type { Harness } from './process-run.js'
import { storedResults } from './stored-results.js'

/** The run that finds a harness's cases, and is their first trial. */
export interface FirstRun {
  cases: AnsweredCase[]
  /** Undefined when stored results stand in for the run. */
  seen?: Observation
  /** Why there are no cases. */
  failure?: CallError
}

async function runOrRecall(harness: Harness, memory: Memory, only?: string[]): Promise<FirstRun> {
  const store = storedResults(harness, memory, SLOTS.first)
  const stored = await store.recall()
  const withhold = harness.withhold ?? memory.withhold
  if (withhold !== undefined)
    return stored ? { cases: stored } : { cases: [], failure: new CallError('withheld', withhold) }

  // Calls that were seen replay for nothing, and give the requests for the report. Others would be paid for again.
  const isBase = harness.files.commit !== undefined
  const mayStandIn = isBase || harness.settings['depends-on'] !== undefined
  if (stored && mayStandIn && stored.every(({ requests }) => requests === undefined)) return { cases: stored }
  try {
    const seen = attributedByText(await observe(harness, { only }, ({ request }) => memory.ask(request)))
    const cases = answeredCases(seen)
    const hasErrors = cases.some(({ result, failure }) => failure || result.status === 'error')
    if (stored && isBase && (hasErrors || cases.length < stored.length)) return { cases: stored }
    if (!only) store.keep(cases)
    return { cases, seen }
  } catch (failure) {
    if (!(failure instanceof CallError)) throw failure
    return stored && isBase ? { cases: stored } : { cases: [], failure }
  }
}

const runsIn = memoised((_: Memory) => new Map<string, Promise<FirstRun>>())

/** Where both sides have the same files, the first to ask runs for both. */
export function firstRun(harness: Harness, memory: Memory, only?: string[]): Promise<FirstRun> {
  return getOrCreate(runsIn(memory), harness.version, () => runOrRecall(harness, memory, only))
}
