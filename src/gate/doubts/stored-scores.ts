import { answerKey, SLOTS, type StoredAnswers } from '../../core/answer.js'
import type { Case } from '../../core/case.js'
import type { SuiteVariant } from '../../core/comparison.js'
import { type CaseScore, promptHashOf, REQUEST_CHARACTERS, type StoredRun } from '../../core/history.js'
import type { Result } from '../../core/run.js'
import { memoised } from '../../primitives/scheduling.js'
import type { RowFacts } from '../row.js'

export interface BaselineScores {
  run: StoredRun
  answers: StoredAnswers
  /** It is of the base's own commit. */
  isExact: boolean
  /** All the runs whose scores are at hand. */
  atHand(): StoredRun[]
}

/** What the base branch's runs recorded about the base's cases. */
export interface StoredScores {
  passed(base: SuiteVariant, testCase: Case | undefined): boolean
  /** Another run saw this row's case fail, in answer to another request. */
  failedEarlier(row: RowFacts): boolean
  /** Its first trial is built on an answer that the baseline holds. */
  restsOnBaseline(result: Result | undefined): boolean
}

const scoresIn = memoised((run: StoredRun) => {
  const byId = memoised((scores: CaseScore[]) => new Map(scores.map((score) => [score.id, score])))
  return ({ suite, variant }: SuiteVariant, id: string) => {
    const index = run.variants.findIndex((stored) => stored.suite === suite.name && stored.variant === variant.name)
    const scores = run.scores[index]
    return scores && { score: byId(scores).get(id), promptHash: run.variants[index]?.promptHash }
  }
})

export function storedScores(baseline: BaselineScores | undefined): StoredScores {
  const hashOf = memoised(promptHashOf)
  return {
    restsOnBaseline: (result) =>
      result?.trials[0].answers.some(({ fingerprint }) => baseline?.answers.get(answerKey(fingerprint, SLOTS.first))) ??
      false,
    passed(base, testCase) {
      const stored = baseline && testCase && scoresIn(baseline.run)(base, testCase.id)
      // An older commit's scores say nothing about a prompt that has changed since.
      return stored?.score?.passed === true && (baseline?.isExact || stored.promptHash === hashOf(base.variant))
    },
    failedEarlier({ counterpart, base }) {
      if (!baseline || !counterpart?.twin) return false
      const { id } = counterpart.twin
      const request = base?.fingerprint.slice(0, REQUEST_CHARACTERS)
      const scores = baseline.atHand().map((run) => scoresIn(run)(counterpart, id)?.score)
      if (scores.some((score) => score?.passed)) return false
      return scores.some((score) => score?.passed === false && score.request !== request)
    },
  }
}
