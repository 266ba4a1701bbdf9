import type { SuitePairing } from '../compare/pairing.js'
import { ConfigError } from '../core/errors.js'
import { didYouMean } from '../core/suggest.js'
import type { Case, Suite, Variant } from '../core/suite.js'

export interface Filters {
  suite?: string[]
  variant?: string[]
  case?: string[]
  tag?: string[]
}

function refuseUnknown(kind: string, wanted: string[] | undefined, known: () => string[]): void {
  const names = new Set(wanted?.length ? known() : [])
  const unknown = wanted?.find((name) => !names.has(name))
  if (unknown === undefined) return
  const some = [...names].slice(0, 10).join(', ')
  throw new ConfigError(
    `There is no ${kind} "${unknown}".${didYouMean(unknown, [...names]) || ` Known: ${some || 'none'}.`}`,
  )
}

function allows(wanted: string[] | undefined, ...names: string[]): boolean {
  return !wanted?.length || names.some((name) => wanted.includes(name))
}

/** Keeps only the cases that `keep` accepts. Limits speak of the whole suite, so they go. */
export function keepCases(pairings: SuitePairing[], keep: (testCase: Case) => boolean): SuitePairing[] {
  return pairings.map((pairing) => ({
    ...pairing,
    head: { ...pairing.head, limits: [] },
    cases: pairing.cases.filter(({ head, base }) => keep((head ?? base) as Case)),
  }))
}

export function applyFilters(pairings: SuitePairing[], filters: Filters = {}): SuitePairing[] {
  const suites: Suite[] = pairings.map(({ head }) => head)
  // A filter could single a holdout case out, and its total would then be its result.
  const visibleCases = () => suites.flatMap(({ cases }) => cases.filter(({ holdout }) => !holdout))
  refuseUnknown('suite', filters.suite, () => suites.map(({ name }) => name))
  refuseUnknown('variant', filters.variant, () => suites.flatMap(({ variants }) => variants.flatMap(namesOf)))
  refuseUnknown('case', filters.case, () => visibleCases().map(({ id }) => id))
  refuseUnknown('tag', filters.tag, () => visibleCases().flatMap(({ tags }) => tags))

  const wantsCase = ({ id, tags, holdout }: Case) =>
    !holdout && allows(filters.case, id) && allows(filters.tag, ...tags)
  const kept = (filters.case?.length || filters.tag?.length ? keepCases(pairings, wantsCase) : pairings)
    .filter(({ head }) => allows(filters.suite, head.name))
    .map((pairing) => ({
      ...pairing,
      variants: pairing.variants.filter(({ head }) => allows(filters.variant, ...namesOf(head))),
    }))
    .filter(({ variants, cases }) => variants.length > 0 && cases.length > 0)
  if (kept.length === 0) throw new ConfigError('No case matches all the filters at once. Leave one out.')
  return kept
}

function namesOf({ name, prompt }: Variant): string[] {
  return [name, prompt]
}
