import { changedWords } from '../../capture/request-changes.js'
import type { ComparedVariant, SuiteVariant } from '../../core/comparison.js'
import type { Location } from '../../core/errors.js'
import type { Outcome } from '../../core/outcome.js'
import type { PromptPart, Variant } from '../../core/variant.js'
import { groupsBy } from '../../primitives/group-by.js'
import { variantsOf } from './listed-cases.js'

/** One text or setting of a variant that differs from the base's, and the variants that share the change. */
export interface PromptChange {
  label: string
  before: string
  after: string
  location: Location
  /** For a request that code sent: the edits behind it, of which `location` is the first. */
  edits?: Location[]
  places: SuiteVariant[]
}

function changesOf({ suite, variant, baseVariant, baseSuite }: ComparedVariant): PromptChange[] {
  if (!baseVariant) return []
  // A file that only one side's cases share came or went with its cases.
  const isOnBothSides = ({ label }: PromptPart) =>
    [suite, baseSuite].every((side) => side?.sharedParts.some((part) => part.label === label))
  const partsOf = ({ parts, settings }: Variant, shared: PromptPart[] = []) =>
    new Map([...parts, ...shared.filter(isOnBothSides), ...settings].map((part) => [part.label, part]))
  const [old, now] = [partsOf(baseVariant, baseSuite?.sharedParts), partsOf(variant, suite.sharedParts)]
  return [...new Set([...now.keys(), ...old.keys()])]
    .map((label) => ({
      label,
      before: old.get(label)?.text ?? '',
      after: now.get(label)?.text ?? '',
      location: (now.get(label) ?? variant).location,
      places: [{ suite, variant }],
    }))
    .filter(({ before, after }) => before !== after)
}

/** Cases send the same edit around their own text, so one case shows it. */
function sentChangesOf({ suite, variant, cases }: ComparedVariant): PromptChange[] {
  const changes = cases.flatMap(({ case: { id }, head }): PromptChange[] => {
    const change = head?.sentChange
    const location = change?.edits[0] ?? variant.location
    return change ? [{ ...change, label: `request for ${id}`, location, places: [{ suite, variant }] }] : []
  })
  const editOf = ({ before, after }: PromptChange) => changedWords(before, after).join(' ')
  return groupsBy(changes, editOf).map(([first]) => first)
}

export function promptChanges(outcome: Outcome): PromptChange[] {
  const changes = variantsOf(outcome).flatMap((variant) => [...changesOf(variant), ...sentChangesOf(variant)])
  const alike = groupsBy(changes, ({ label, before, after }) => JSON.stringify([label, before, after]))
  return alike.map((group) => ({ ...group[0], places: group.flatMap(({ places }) => places) }))
}
