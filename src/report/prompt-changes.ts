import type { ComparedVariant } from '../core/comparison.js'
import type { Location } from '../core/errors.js'
import type { Outcome } from '../core/outcome.js'
import type { Variant } from '../core/suite.js'
import { type SuiteVariant, variantsOf } from './entries.js'

/** One text or setting of a variant that differs from the base's, and the variants that share the change. */
export interface PromptChange {
  label: string
  before: string
  after: string
  location: Location
  places: SuiteVariant[]
}

function settingsOf({ steps, location }: Variant): Variant['parts'] {
  return steps.map(({ name, model, extract }) => {
    const { id, api, params, maxTokens, tools, schema } = model ?? {}
    // An endpoint's address can hold a credential, so it is left out.
    const text = JSON.stringify({
      model: id,
      api,
      params,
      'max-tokens': maxTokens,
      tools,
      schema,
      extract: extract?.definition,
    })
    return { label: steps.length > 1 ? `${name}: model and settings` : 'model and settings', text, location }
  })
}

function changesOf({ variant, baseVariant }: ComparedVariant): Omit<PromptChange, 'places'>[] {
  if (!baseVariant) return []
  const partsOf = (side: Variant) => new Map([...side.parts, ...settingsOf(side)].map((part) => [part.label, part]))
  const [old, now] = [partsOf(baseVariant), partsOf(variant)]
  return [...new Set([...now.keys(), ...old.keys()])]
    .map((label) => ({
      label,
      before: old.get(label)?.text ?? '',
      after: now.get(label)?.text ?? '',
      location: (now.get(label) ?? variant).location,
    }))
    .filter(({ before, after }) => before !== after)
}

export function promptChanges(outcome: Outcome): PromptChange[] {
  const changes = new Map<string, PromptChange>()
  for (const place of variantsOf(outcome)) {
    for (const change of changesOf(place.variant)) {
      const key = JSON.stringify([change.label, change.before, change.after])
      const known = changes.get(key) ?? { ...change, places: [] }
      known.places.push(place)
      changes.set(key, known)
    }
  }
  return [...changes.values()]
}
