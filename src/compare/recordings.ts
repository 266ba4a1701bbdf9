import type { Ground, ScreenedCase, ScreenedSuite, ScreenedVariant } from '../core/comparison.js'
import { plural } from '../core/plural.js'
import type { Result } from '../core/run.js'

const answerOf = (result: Result | undefined) => JSON.stringify(result?.trials[0].steps[0]?.answer)

const hasSameFile = ({ variant, base }: ScreenedVariant) =>
  variant.recording !== undefined && variant.recording === base?.recording

/** Rows that came or went with their cases change the file, and are no sign that the rest was recorded again. */
function keepsOldAnswers(screened: ScreenedVariant): boolean {
  const { variant, base, cases } = screened
  if (variant.recording === undefined || base?.recording === undefined) return false
  if (hasSameFile(screened)) return true
  return (
    cases.some(({ unpaired }) => unpaired) &&
    cases.every((entry) => entry.unpaired || answerOf(entry.base) === answerOf(entry.head))
  )
}

/** With the same answers on both sides, only the messages can make a fingerprint differ. */
export function staleRecordings(suites: readonly ScreenedSuite[]): Ground[] {
  const askedDifferently = ({ base, head }: ScreenedCase) =>
    base?.fingerprint && head?.fingerprint && base.fingerprint !== head.fingerprint
  return suites.flatMap(({ suite, variants }) =>
    variants
      .filter((variant) => keepsOldAnswers(variant) && variant.cases.some(askedDifferently))
      .map(({ variant }): Ground => {
        const message = `The prompt of ${variant.name} in ${suite.name} changed, but its recorded answers did not. Record them again.`
        return { kind: 'incomplete', suite: suite.name, message, gates: true }
      }),
  )
}

/** Edited cases are not compared, so this is a caveat. */
export function staleEdits(suites: readonly ScreenedSuite[]): string[] {
  return suites.flatMap(({ suite, variants }) =>
    variants.filter(hasSameFile).flatMap(({ variant, cases }) => {
      const edited = cases.filter(({ unpaired }) => unpaired === 'edited').length
      if (edited === 0) return []
      return `${variant.name} in ${suite.name} scores ${plural(edited, 'edited case')} by answers that were recorded for the old input. Record them again.`
    }),
  )
}
