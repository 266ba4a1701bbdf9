import type { Answer } from '../core/answer.js'
import type { ScreenedSuite } from '../core/comparison.js'
import { plural } from '../core/plural.js'
import { type ScoredTrial, scoredTrial } from '../core/run.js'
import { baseMayBeHead, type ChangedCase } from './changed-case.js'

/** What weakens the evidence of the fresh calls. */
export function caveatsOn(cases: readonly ChangedCase[]): string[] {
  const askedAgain = cases.filter(({ pairs }) => pairs.length > 0)
  const caveats: string[] = []

  const sign = signOfCaching(cases, askedAgain)
  if (sign) {
    caveats.push(
      `A gateway seems to serve answers from a cache (${sign}). Fresh calls are then not independent, and noise can ` +
        'read as a regression. Turn its cache off for these calls.',
    )
  }
  const mirrored = askedAgain.filter(baseMayBeHead).length
  if (mirrored > 0) {
    caveats.push(
      `The base's code now fails ${plural(mirrored, 'case')} that it passed before. It may be loading the head's code, ` +
        'through an editable install or a workspace link, so fresh answers were held against the stored ones, which is ' +
        'weaker than fresh pairs.',
    )
  }
  const halfRecorded = askedAgain.filter(
    ({ variant: { base, variant } }) => (base?.kind === 'recorded') !== (variant.kind === 'recorded'),
  ).length
  if (halfRecorded > 0) {
    caveats.push(
      `One side is recorded and cannot be called, so for ${plural(halfRecorded, 'case')} fresh answers of the other ` +
        'were held against the recording, which is weaker than fresh pairs.',
    )
  }
  return caveats
}

/** One of those that came may be a worse version of one that went. */
export function unpairedVariants(suites: readonly ScreenedSuite[]): string[] {
  return suites.flatMap(({ suite, variants, removedVariants }) => {
    const come = variants.filter(({ base }) => !base).map(({ variant }) => variant.name)
    if (come.length === 0 || removedVariants.length === 0) return []
    return (
      `In ${suite.name}, it is not clear which of ${come.join(', ')} replaces which of ` +
      `${removedVariants.map(({ name }) => name).join(', ')}, so they were not compared. Replace one at a time.`
    )
  })
}

/** On the head's cases, the base may fail only for its older format, and then hides any loss. */
export function basesThatPassNothing(suites: readonly ScreenedSuite[]): string[] {
  return suites
    .filter(({ onHeadCases }) => onHeadCases)
    .flatMap(({ suite, variants }) =>
      variants.flatMap(({ variant, cases }) => {
        const base = cases.flatMap((screened) => scoredTrial(screened.base) ?? [])
        if (base.length === 0 || base.some(({ passed }) => passed)) return []
        return `No case of ${suite.name} is like one of the base's, and the base's ${variant.name} passes none of the new ones, so no flip could show. Change the cases and the output's format one at a time.`
      }),
    )
}

function signOfCaching(cases: readonly ChangedCase[], askedAgain: readonly ChangedCase[]): string | undefined {
  const answersOf = (trial: ScoredTrial | undefined): Answer[] => trial?.steps.map((step) => step.answer) ?? []
  const fresh = askedAgain.flatMap(({ pairs }) => pairs.flatMap((pair) => [pair.base, pair.head].flatMap(answersOf)))
  const screenedFromCache = cases.find(({ head }) => head.steps.some((step) => step.answer.cachedBy))
  const header = [...fresh, ...answersOf(screenedFromCache?.head)].find((answer) => answer.cachedBy)?.cachedBy
  if (header) return `header ${header}`

  const seen = new Set(askedAgain.flatMap(({ base, head }) => [base, head].flatMap(answersOf).map(({ id }) => id)))
  for (const { id } of fresh) {
    if (id && seen.has(id)) return 'a reply id came back twice'
    seen.add(id)
  }
  return undefined
}
