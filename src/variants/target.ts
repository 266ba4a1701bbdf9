import { type Answer, isAllCaptured } from '../core/answer.js'
import type { Case } from '../core/case.js'
import { digest, fingerprintOf } from '../core/fingerprint.js'
import type { Ask, Request } from '../core/request.js'
import type { Variant } from '../core/variant.js'
import { canonicalJson } from '../text/json.js'
import { ONLY_STEP, type Step, stepsVariant, type VariantHeading } from './steps.js'

type TargetRequest = Extract<Request, { kind: 'target' }>

const checksMention = ({ checks }: Case, word: string) => checks.some(({ definition }) => definition.includes(word))

/** Asks under the target's version, and then under a longer one for as long as the answer is not this side's. */
async function askTarget(planned: TargetRequest, testCase: Case, ask: Ask) {
  const { target } = planned
  const asking = { ask, confidential: testCase.holdout }
  let needsCalls = checksMention(testCase, 'tool-call')
  for (let { version } = target; ; ) {
    const request: Request = {
      ...planned,
      target: { ...target, version, answer: (input) => target.answer(input, asking) },
    }
    const answer = await ask(request)
    const { loaded, captured } = answer
    const hash = loaded && (await target.files?.hash(loaded.paths))
    // An answer from before calls were captured has none for a tool check to read.
    if (hash === loaded?.hash && (captured || !needsCalls)) return { request, answer }
    needsCalls &&= hash !== loaded?.hash
    version = digest(`${version} ${hash}`)
  }
}

/** Code that sends the same requests and makes the same of their answers has not changed, whatever its files say. */
function fingerprintBy(request: TargetRequest, answer: Answer, testCase: Case): string {
  const { captured, text, cost, usage } = answer
  if (!isAllCaptured(answer) || checksMention(testCase, 'latency')) return fingerprintOf(request)
  return digest(canonicalJson([request.input, captured?.calls.toSorted(), text, cost?.toPrecision(6), usage]))
}

/** The user's own application. Its one request goes through `ask`, so its answers are stored and reused like a model's. */
export function targetVariant(heading: VariantHeading, call: Pick<Step, 'request' | 'extract'>): Variant {
  const variant = stepsVariant(heading, [{ name: ONLY_STEP, ...call }])
  // From the answers, so that a retried job, which runs no code, comes to the same verdict.
  const findings = new Set<boolean | undefined>()
  return {
    ...variant,
    runsOwnCode: true,
    isCodeInDoubt: () => findings.has(false) || !findings.has(true),
    async run(testCase, ask) {
      let fingerprint: string | undefined
      const transcript = await variant.run(testCase, async (planned) => {
        if (planned.kind !== 'target') {
          findings.add(true)
          return ask(planned)
        }
        const { request, answer } = await askTarget(planned, testCase, ask)
        // A server is called for the base only while its code is the head's, which leaves no doubt about whose it is.
        findings.add(planned.target.files ? answer.ranOwnCode : true)
        fingerprint = fingerprintBy(request, answer, testCase)
        return answer
      })
      return { ...transcript, fingerprint }
    },
  }
}
