import type { Verdict } from '../core/comparison.js'

export const EXIT_CODES = { pass: 0, fail: 1, usage: 2, incomplete: 3 } as const

export function exitCodeOf(verdict: Verdict | null): number {
  return EXIT_CODES[verdict ?? 'pass']
}
