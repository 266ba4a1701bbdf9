import { modelDigest } from '../core/fingerprint.js'
import type { Variant } from '../core/suite.js'
import { anyLoneItem, type Matching, match } from './matching.js'

const modelsOf = (variant: Variant) => variant.steps.map((step) => step.model?.id).join()

function definitionOf({ kind, parts, steps }: Variant): string {
  const settings = steps.map(({ model, extract }) => [model && modelDigest(model), extract?.definition])
  return JSON.stringify([kind, parts.map((part) => [part.label, part.text]), settings])
}

export function pairVariants(base: readonly Variant[], head: readonly Variant[]): Matching<Variant> {
  const plain = new Set([...base, ...head].filter(({ name, prompt }) => name === prompt).map(({ name }) => name))
  return match(base, head, [
    { key: (variant) => variant.name },
    // A plain model became a list that holds it, or the reverse.
    { key: (variant) => JSON.stringify([variant.prompt, modelsOf(variant)]) },
    // One listed model took another's place.
    { key: (variant) => variant.prompt, lone: true },
    // A plain model became a list without it, or the reverse: the list's first stands for the list.
    { key: (variant) => (plain.has(variant.prompt) ? variant.prompt : undefined) },
    { key: definitionOf, lone: true },
    // A prompt was renamed under a list of models.
    { key: (variant) => (variant.name === variant.prompt ? undefined : modelsOf(variant)), lone: true },
    anyLoneItem,
  ])
}

/** Only a target's requests show whether its code changed, so it always may have. */
export function mayAskDifferently(base: Variant, head: Variant): boolean {
  return head.kind === 'target' || definitionOf(base) !== definitionOf(head)
}
