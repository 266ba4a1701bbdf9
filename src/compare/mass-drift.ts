import type { ScreenedVariant } from '../core/comparison.js'
import { groupBy } from '../core/group-by.js'
import { type ChangedCase, failsOnBothSides, isFlip, isOneSided, isSuspect } from './changed-case.js'

const FEWEST_CASES = 10

/**
 * The variants on which most of what passed in the baseline now fails on the base too, with the number of such cases.
 * Then the provider or the baseline is broken, and a comparison would say nothing.
 */
export function driftedVariants(cases: readonly ChangedCase[]): Map<ScreenedVariant, number> {
  const lost = cases.filter(
    (changed) => failsOnBothSides(changed) && isSuspect(changed) && isFlip(changed) && !isOneSided(changed),
  )
  const drifted = new Map<ScreenedVariant, number>()
  if (lost.length < FEWEST_CASES) return drifted
  const passed = cases.filter(({ base }) => base.passed)
  const passedByVariant = groupBy(passed, ({ variant }) => variant)
  const everywhere = lost.length > passed.length / 2
  for (const [variant, { length }] of groupBy(lost, (changed) => changed.variant)) {
    const most = length > (passedByVariant.get(variant)?.length ?? 0) / 2
    if (most && (everywhere || length >= FEWEST_CASES)) drifted.set(variant, length)
  }
  return drifted
}
