import type { Difference, Interval } from '../core/comparison.js'

const Z_95 = 1.959964

export function wilson(passed: number, total: number): Interval {
  if (total === 0) return { low: 0, high: 1 }
  const squared = Z_95 ** 2
  const centre = (passed + squared / 2) / (total + squared)
  const reach = (Z_95 * Math.sqrt((passed * (total - passed)) / total + squared / 4)) / (total + squared)
  return { low: passed === 0 ? 0 : centre - reach, high: passed === total ? 1 : centre + reach }
}

/** Bonett and Price's 95% interval: one more of each kind of flip keeps it honest for a handful of cases. */
export function pairedDifference(pairs: number, worse: number, better: number): Difference {
  const down = (worse + 1) / (pairs + 2)
  const up = (better + 1) / (pairs + 2)
  const reach = Z_95 * Math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
  const value = pairs === 0 ? 0 : (better - worse) / pairs
  return { value, low: Math.max(-1, up - down - reach), high: Math.min(1, up - down + reach), pairs, worse, better }
}

/** The chance of at least `least` successes in `tries`, each of which has this `chance`. */
export function binomialTail(tries: number, chance: number, least: number): number {
  // In logarithms, as 2 ** -tries is 0 from 1,075 tries on.
  let logChance = tries * Math.log(chance)
  let tail = 0
  for (let misses = 0; misses <= tries - least; misses++) {
    tail += Math.exp(logChance)
    logChance += Math.log(((tries - misses) / (misses + 1)) * ((1 - chance) / chance))
  }
  return Math.min(1, tail)
}

/** Exact and one-sided: the chance of at least `wins` heads in `wins + losses` tosses of a fair coin. */
export const signTest = (wins: number, losses: number): number => binomialTail(wins + losses, 1 / 2, wins)
