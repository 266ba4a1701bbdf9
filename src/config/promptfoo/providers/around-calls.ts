import { setTimeout as sleep } from 'node:timers/promises'
import type { Answer } from '../../../core/answer.js'
import type { Case } from '../../../core/case.js'
import { messageOf } from '../../../core/errors.js'
import { digest } from '../../../core/fingerprint.js'
import type { Asking } from '../../../core/request.js'
import { canonicalJson } from '../../../text/json.js'
import type { Reading } from '../reading/reading.js'
import { asTest, type RequestWithOrigin } from '../tests/test-case.js'
import { responseOf } from './outputs.js'

type Requesting = (testCase: Case) => Promise<RequestWithOrigin>

/**
 * Gives each call of the user's code or server its turn, its hooks and its `delay`. They belong to the call, so an
 * answer that is reused needs none of them.
 */
export function aroundCalls(request: Requesting, delayMs: number, reading: Reading): Requesting {
  const { hooks } = reading
  return async (testCase) => {
    const planned = await request(testCase)
    if (planned.kind !== 'target') return planned
    const { hooked } = asTest(testCase)

    async function call(asking?: Asking): Promise<Answer> {
      // A session that the hook opens serves one call, so the request is made again with the new variables.
      const { fields, test = {} } = (await hooked?.again()) ?? {}
      const made = fields ? await request({ ...testCase, fields }) : planned
      if (made.kind !== 'target') throw new Error('A hook changed the kind of a request.')
      let answer: Answer | undefined
      let failure = {}
      try {
        answer = await made.target.answer(made.input, asking)
        if (delayMs > 0) await sleep(delayMs)
        return answer
      } catch (error) {
        failure = { error: messageOf(error), success: false }
        throw error
      } finally {
        const response = answer ? responseOf(answer) : {}
        const spent = { latencyMs: answer?.latencyMs ?? 0, cost: answer?.cost ?? 0 }
        const result = { response, vars: fields ?? testCase.fields, testCase: test, namedScores: {}, metadata: {} }
        await hooks?.runAfter('afterEach', { test, result: { ...result, ...spent, ...failure } })
      }
    }

    // A hook may prepare the application by any part of the test.
    const { version: own } = planned.target
    const version = hooks ? digest(canonicalJson([own, hooks.version, hooked?.subject])) : own
    return { ...planned, target: { ...planned.target, version, answer: (_, asking) => reading.inTurn(call, asking) } }
  }
}
