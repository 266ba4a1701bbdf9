import type { Case } from '../../core/case.js'
import { ConfigError } from '../../core/errors.js'
import type { Variant } from '../../core/variant.js'
import { narrowed, type Plan } from '../../gate/plan/plan.js'
import type { RowPlace } from '../../gate/row.js'
import { didYouMean } from '../../text/suggest.js'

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

const namesOf = ({ name, prompt }: Variant) => [name, prompt]

export function allows(wanted: string[] | undefined, ...names: string[]): boolean {
  return !wanted?.length || names.some((name) => wanted.includes(name))
}

export function applyFilters(plan: Plan, filters: Filters = {}): Plan {
  const picksCases = Boolean(filters.case?.length || filters.tag?.length)
  if (!picksCases && !filters.suite?.length && !filters.variant?.length) return plan
  const { rows } = plan
  // A filter could single a holdout case out, and its total would then be its result.
  const visibleCases = () => rows.map((row) => row.case).filter(({ holdout }) => !holdout)
  refuseUnknown('suite', filters.suite, () => rows.map(({ suite }) => suite.name))
  refuseUnknown('variant', filters.variant, () => rows.flatMap(({ variant }) => namesOf(variant)))
  refuseUnknown('case', filters.case, () => visibleCases().map(({ id }) => id))
  refuseUnknown('tag', filters.tag, () => visibleCases().flatMap(({ tags }) => tags))

  const wantsCase = (one: Case) => !one.holdout && allows(filters.case, one.id) && allows(filters.tag, ...one.tags)
  const wants = ({ suite, variant, case: one }: RowPlace) =>
    allows(filters.suite, suite.name) && allows(filters.variant, ...namesOf(variant)) && (!picksCases || wantsCase(one))
  const kept = narrowed(plan, wants, picksCases)
  if (kept.rows.length === 0) throw new ConfigError('No case matches all the filters at once. Leave one out.')
  return kept
}
