import type { ComparedVariant, Comparison } from '../core/comparison.js'
import { digest } from '../core/fingerprint.js'
import type { CaseScore, StoredRun, VariantSummary } from '../core/history.js'
import type { Outcome } from '../core/outcome.js'

const REQUEST_CHARACTERS = 8

function summaryOf(suite: string, { variant, cases, totals }: ComparedVariant): VariantSummary {
  const trials = cases.flatMap(({ head }) => (head ? [head.trials[0]] : []))
  const costs = trials.flatMap((trial) => (trial.kind === 'scored' && trial.cost !== undefined ? [trial.cost] : []))
  const models = trials.flatMap(({ steps }) => steps.flatMap(({ answer }) => answer.model ?? []))
  return {
    suite,
    variant: variant.name,
    passed: totals.passed,
    total: totals.total,
    score: totals.score,
    cost: costs.length === trials.length ? costs.reduce((sum, cost) => sum + cost, 0) : undefined,
    models: [...new Set(models)].sort(),
    promptHash: digest(JSON.stringify(variant.parts.map(({ label, text }) => [label, text]))),
  }
}

function scoresOf({ cases }: ComparedVariant): CaseScore[] {
  return cases.flatMap(({ head }): CaseScore | [] => {
    if (!head) return []
    const [trial] = head.trials
    return {
      id: head.case.id,
      passed: trial.kind === 'scored' ? trial.passed : null,
      score: trial.kind === 'scored' ? trial.score : null,
      request: head.fingerprint.slice(0, REQUEST_CHARACTERS),
      holdout: head.case.holdout || undefined,
    }
  })
}

export function storedRunOf({ suites }: Comparison, facts: Pick<StoredRun, 'commit' | 'at' | 'refreshed'>): StoredRun {
  const compared = suites.flatMap(({ variants }) => variants)
  return {
    ...facts,
    partial: compared.some(({ totals }) => totals.errors > 0),
    variants: suites.flatMap(({ suite, variants }) => variants.map((variant) => summaryOf(suite.name, variant))),
    scores: compared.map(scoresOf),
  }
}

export function beganToFail(before: StoredRun, now: StoredRun): Outcome['beganToFail'] {
  return now.variants.flatMap(({ suite, variant }, index) => {
    const earlier = before.variants.findIndex((other) => other.suite === suite && other.variant === variant)
    const passedBefore = new Set(before.scores[earlier]?.filter(({ passed }) => passed).map(({ id }) => id))
    return (now.scores[index] ?? [])
      .filter(({ id, passed, holdout }) => passed === false && !holdout && passedBefore.has(id))
      .map(({ id }) => ({ suite, variant, id }))
  })
}
