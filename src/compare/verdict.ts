import type { Ground, Verdict } from '../core/comparison.js'

/** What is confirmed stays confirmed, whatever else could not be evaluated. */
export function verdictOf(grounds: readonly Ground[]): Verdict {
  const gating = grounds.filter(({ gates }) => gates)
  if (gating.length === 0) return 'pass'
  return gating.every(({ kind }) => kind === 'incomplete') ? 'incomplete' : 'fail'
}
