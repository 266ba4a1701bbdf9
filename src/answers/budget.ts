import type { Answer } from '../core/answer.js'
import { CallError } from '../core/errors.js'
import { modelDigest } from '../core/fingerprint.js'
import type { Request } from '../core/request.js'
import { getOrCreate } from '../primitives/scheduling.js'

export interface Cap {
  dollars: number
  /** How many calls of unknown price may be made. */
  unpricedCalls: number
  /** The models that are known to have no price. Any other needs a first call to find that out. */
  unpriced?: ReadonlySet<string>
  /** The setting to raise, for messages. */
  setting: string
}

export type PaidRequest = Exclude<Request, { kind: 'recorded' }>

/** Makes the call once the cap has room for it, and rejects with a `budget` failure when it never will. */
export type Budget = (request: PaidRequest, call: () => Promise<Answer>) => Promise<Answer>

interface Experience {
  answered: number
  underWay: number
  dearest: number
  largest: number
  unpriced: boolean
}

interface Waiting {
  request: PaidRequest
  size: number
  seen: Experience
  start(reserved: number): void
  refuse(error: CallError): void
}

// A call's price is known only once it is paid, so each model's calls widen as its prices are seen.
const CALLS_UNDER_WAY_PER_ANSWER = 4
const ROUNDING = 1e-9

const noExperience = (): Experience => ({ answered: 0, underWay: 0, dearest: 0, largest: 1, unpriced: false })

function sizeOf(request: PaidRequest): number {
  if (request.kind === 'captured') return JSON.stringify(request.body).length
  return JSON.stringify(request.kind === 'model' ? request.messages : request.input).length
}

/** By its settings, since each case's own check may have a copy of one model. */
function payeeOf(request: PaidRequest): string {
  if (request.kind === 'target') return request.target.version
  return `${modelDigest(request.model)} ${request.model.price?.input} ${request.model.price?.output}`
}

export function createBudget(cap: Cap): Budget {
  const experiences = new Map<string, Experience>()
  const queue: Waiting[] = []
  let spent = 0
  let reserved = 0
  let underWay = 0
  let unpricedCalls = 0

  function refusal(problem: string): CallError {
    return new CallError('budget', `Stopped by ${cap.setting} ($${cap.dollars}): ${problem}`)
  }

  function admit(): void {
    for (let next = queue[0]; next; next = queue[0]) {
      const { request, size, seen } = next
      if (seen.underWay >= Math.max(1, seen.answered * CALLS_UNDER_WAY_PER_ANSWER)) return
      const expected = seen.dearest * Math.max(1, size / seen.largest)
      const fits = spent < cap.dollars && spent + reserved + expected <= cap.dollars + ROUNDING
      if (!fits && underWay > 0) return
      queue.shift()
      if (!fits) {
        next.refuse(refusal('the next call would pass it. Raise it, or run again: answers received are kept.'))
      } else if (seen.unpriced && request.kind !== 'target' && ++unpricedCalls > cap.unpricedCalls) {
        next.refuse(refusal(`the price of ${request.model.id} is unknown. Give the model a "price".`))
      } else {
        seen.underWay++
        underWay++
        reserved += expected
        next.start(expected)
      }
    }
  }

  return async (request, call) => {
    const size = sizeOf(request)
    const seen = getOrCreate(experiences, payeeOf(request), noExperience)
    if (request.kind !== 'target' && !request.model.price && cap.unpriced?.has(request.model.id)) seen.unpriced = true
    const held = await new Promise<number>((start, refuse) => {
      queue.push({ request, size, seen, start, refuse })
      admit()
    })
    try {
      const answer = await call()
      spent += answer.cost ?? 0
      seen.answered++
      seen.unpriced ||= answer.cost === undefined
      seen.dearest = Math.max(seen.dearest, answer.cost ?? 0)
      seen.largest = Math.max(seen.largest, size)
      return answer
    } finally {
      seen.underWay--
      underWay--
      reserved -= held
      admit()
    }
  }
}
