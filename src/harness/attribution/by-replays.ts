import type { Harness } from '../harness.js'
import { NO_CALL, type Observation } from '../observation.js'
import { changedRows } from './changed-rows.js'
import { spoilt } from './spoilt-answer.js'

/** Below this, asking for every answer again costs little. Above it, there are too few patterns. */
const [FEWEST_CASES, MOST_CASES] = [16, 924]

/** At least `count` patterns of as few bits as possible, each with half its bits set, so that none covers another. */
function patternsFor(count: number, bits = 2): { bits: number; patterns: number[] } {
  const all = Array.from({ length: 2 ** bits }, (_, pattern) => pattern)
  const patterns = all.filter((pattern) => pattern.toString(2).replaceAll('0', '').length === bits >> 1)
  return patterns.length >= count ? { bits, patterns } : patternsFor(count, bits + 1)
}

/**
 * For a script with one call for each case, in any order. Each call is spoilt in its own pattern of replays, so a row that
 * changes in just those is that call's. The rows that show no call's pattern share the calls that are left.
 */
export async function attributedByReplays(harness: Harness, seen: Observation): Promise<Observation> {
  const { results, calls } = seen
  if (calls.length !== results.length || calls.length < FEWEST_CASES || calls.length > MOST_CASES) return seen
  const { bits, patterns } = patternsFor(calls.length)
  const known = new Map(calls.map(({ fingerprint, answer }, index) => [fingerprint, { answer, index }]))
  const shown = results.map(() => 0)

  for (let bit = 1; bit < 2 ** bits; bit *= 2) {
    const changed = await changedRows(harness, seen, async ({ fingerprint }) => {
      const { answer, index = 0 } = known.get(fingerprint) ?? {}
      if (!answer) throw NO_CALL
      return (patterns[index] ?? 0) & bit ? spoilt(answer) : answer
    })
    if (!changed) return seen
    for (const row of changed) shown[row] = (shown[row] ?? 0) | bit
  }

  const owned = calls.map((_, index) => results.filter((_, row) => shown[row] === patterns[index]).map(({ id }) => id))
  // A call with two rows, or a row with a part of several patterns, shows that cases do not have one call each.
  const taken = new Set(patterns.slice(0, calls.length))
  if (owned.some((ids) => ids.length > 1) || shown.some((pattern) => pattern > 0 && !taken.has(pattern))) return seen
  const others = results.filter((_, row) => shown[row] === 0).map(({ id }) => id)
  return {
    ...seen,
    calls: calls.map((call, index) => ({ ...call, cases: owned[index]?.length ? owned[index] : others })),
  }
}
