import type { ScreenedSuite } from '../core/comparison.js'
import type { Model } from '../core/model.js'
import type { Spend } from '../core/outcome.js'
import type { Result } from '../core/run.js'
import type { Case, Variant } from '../core/suite.js'
import { estimateCost } from '../providers/cost.js'
import type { PaidRequest } from './budget.js'
import { addToSpend } from './caller.js'

/** Later steps and judges read answers that do not exist yet, so the case's input stands in for their prompts. */
function followingCalls(suites: ScreenedSuite[]): PaidRequest[] {
  const calls = new Map<string, PaidRequest>()
  const count = (variant: Variant | undefined, result: Result | undefined, rules: Case) => {
    for (const [number, trial] of result?.trials.entries() ?? []) {
      if (!variant || trial.kind !== 'error' || trial.failure.kind !== 'withheld') continue
      if (trial.steps.length === variant.steps.length) continue
      const laterSteps = variant.steps.slice(trial.steps.length + 1).map((step) => step.model)
      const judges = rules.checks.flatMap((check) => check.models ?? [])
      const messages = [{ role: 'user' as const, content: JSON.stringify(rules.input) }]
      for (const [index, model] of [...laterSteps, ...judges].filter((model): model is Model => !!model).entries()) {
        calls.set(`${result?.fingerprint} ${rules.id} ${number} ${index}`, { kind: 'model', model, messages })
      }
    }
  }
  for (const { variant, base, cases } of suites.flatMap((suite) => suite.variants)) {
    for (const screened of cases) {
      count(variant, screened.head, screened.case)
      count(base, screened.base, screened.case)
    }
  }
  return [...calls.values()]
}

/** What a dry run would have called, and for how much. Fresh pairs depend on the answers, and are left out. */
export async function estimateRun(
  suites: ScreenedSuite[],
  withheld: readonly PaidRequest[],
): Promise<{ planned: number; spend: Spend }> {
  const requests = [...withheld, ...followingCalls(suites)]
  const spend: Spend = { dollars: 0, unpriced: [], usage: { input: 0, output: 0 } }
  for (const request of requests) {
    addToSpend(spend, request, request.kind === 'target' ? undefined : await estimateCost(request))
  }
  return { planned: requests.length, spend }
}
