import type { Answer } from '../core/answer.js'

/** A replayed call takes no time, and a paced one too much. This puts the model's own time in their place. */
export function modelClock() {
  let [underWay, since, waitedMs, modelMs] = [0, 0, 0, 0]
  return {
    async time(call: Promise<Answer>): Promise<Answer> {
      // Calls that overlap start from the same reading.
      const start = modelMs
      if (underWay++ === 0) since = performance.now()
      try {
        const answer = await call
        modelMs = Math.max(modelMs, start + answer.latencyMs)
        return answer
      } finally {
        if (--underWay === 0) waitedMs += performance.now() - since
      }
    },
    correct: (measuredMs: number) => Math.round(Math.max(0, measuredMs - waitedMs) + modelMs),
  }
}
