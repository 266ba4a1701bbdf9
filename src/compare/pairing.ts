import type { RuleChange } from '../core/comparison.js'
import type { Case, Project, Suite, Variant } from '../core/suite.js'
import { type CasePairing, pairCases } from './case-pairing.js'
import { anyLoneItem, type Likeness, match } from './matching.js'
import { checkChanges, ruleChangesOf } from './rule-changes.js'
import { mayAskDifferently, pairVariants, promptFilesOf } from './variant-pairing.js'

export interface SuitePairing {
  head: Suite
  base?: Suite
  variants: { head: Variant; base?: Variant }[]
  removedVariants: Variant[]
  /** In the head's order, with the removed ones last. */
  cases: CasePairing[]
  /** The prompt changed and no case is like one of the base's, so the base's prompt runs on the head's cases. */
  onHeadCases: boolean
}

/** A renamed suite is known by its cases, or by the files of its prompts. */
const SUITE_LIKENESSES: Likeness<Suite>[] = [
  { key: (suite) => suite.name },
  { key: ({ cases }) => JSON.stringify(cases.map(({ id, input }) => [id, input])), lone: true },
  { key: ({ variants }) => promptFilesOf(variants), lone: true },
  anyLoneItem,
]

export function pairProjects(
  base: Project | undefined,
  head: Project,
): { suites: SuitePairing[]; ruleChanges: RuleChange[] } {
  const { partners, gone } = match(base?.suites ?? [], head.suites, SUITE_LIKENESSES)
  const suites = head.suites.map((suite) => pairSuite(partners.get(suite), suite))
  const ruleChanges: RuleChange[] = [
    ...suites.flatMap((suite) => (suite.base ? ruleChangesOf(suite.base, suite.head, suite.cases) : [])),
    ...gone.map(({ name }): RuleChange => ({ kind: 'suite-removed', suite: name, removed: [name], added: [] })),
  ]
  return { suites, ruleChanges }
}

export function sameChecks(base: Case, head: Case): boolean {
  return checkChanges(base, head) === undefined
}

function pairSuite(base: Suite | undefined, head: Suite): SuitePairing {
  const { partners, gone } = pairVariants(base?.variants ?? [], head.variants)
  const variants = head.variants.map((variant) => ({ head: variant, base: partners.get(variant) }))
  const cases = pairCases(base?.cases ?? [], head.cases)
  const onHeadCases =
    !cases.some((pair) => pair.base && pair.head && !pair.edited) &&
    variants.some((pair) => pair.base && mayAskDifferently(pair.base, pair.head))
  return {
    head,
    base,
    variants,
    removedVariants: gone,
    cases: onHeadCases ? withStandIns(cases, base?.cases ?? [], head.cases) : cases,
    onHeadCases,
  }
}

/** A case that only has a new id keeps the base's version of its checks. Any other stands in as its own base. */
function withStandIns(cases: CasePairing[], base: readonly Case[], head: readonly Case[]): CasePairing[] {
  const alike = pairCases(base, head, { ignoreIds: true }).filter(({ edited }) => !edited)
  const twins = new Map(alike.map((pair) => [pair.head, pair.base]))
  return cases.map((pair) => (pair.head ? { ...pair, base: twins.get(pair.head) ?? pair.head, edited: false } : pair))
}
