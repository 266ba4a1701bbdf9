import type { Variant } from '../core/variant.js'
import { ONLY_STEP, type Step, stepsVariant, type VariantHeading } from './steps.js'

/** The user's own application. Its one request goes through `ask`, so its answers are stored and reused like a model's. */
export function targetVariant(heading: VariantHeading, call: Pick<Step, 'request' | 'extract'>): Variant {
  const variant = stepsVariant(heading, [{ name: ONLY_STEP, ...call }])
  // From the answers, so that a retried job, which runs no code, comes to the same verdict.
  const findings = new Set<boolean | undefined>()
  return {
    ...variant,
    runsOwnCode: true,
    isCodeInDoubt: () => findings.has(false) || !findings.has(true),
    run: (testCase, ask) =>
      variant.run(testCase, async (request) => {
        const answer = await ask(request)
        findings.add(request.kind !== 'target' || request.target.hasNoCheckout || answer.ranOwnCode)
        return answer
      }),
  }
}
