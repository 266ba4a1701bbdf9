import type { Answer } from '../core/answer.js'
import { CallError } from '../core/errors.js'

/** A client that hangs up this close to the model's own time would have missed the reply anyway, or never wanted it. */
const MARGIN_MS = 100

/** The client gave up on a call that the model answered in time. The reply is now at hand for another run of the case. */
export class HeldBack extends CallError {}

/** The failure of a call whose client hung up after `waitedMs`, where that may be our doing and not the model's. */
export function delayBehind(waitedMs: number, { latencyMs, firstTokenMs }: Answer): CallError | undefined {
  const gaveUp = `The application gave up on a model call after ${(waitedMs / 1000).toFixed(1)} s`
  if (waitedMs > latencyMs + MARGIN_MS) {
    return new HeldBack(
      'transient',
      `${gaveUp}, while it waited for its turn or a retry. Run again, or raise its timeout.`,
    )
  }
  if (waitedMs <= (firstTokenMs ?? latencyMs) + MARGIN_MS) return undefined
  // Its timeout may be for the first piece, which it would have got, or for the last.
  return new CallError(
    'transient',
    `${gaveUp}. A captured stream arrives all at once: raise its timeout, or set "capture: false".`,
  )
}
