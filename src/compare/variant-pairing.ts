import { modelDigest } from '../core/fingerprint.js'
import type { Variant } from '../core/suite.js'
import { anyLoneItem, type Matching, match } from './matching.js'

const PROMPT_FUNCTION = /^(\w+\.)?prompt$/

const modelsOf = (variant: Variant) => variant.steps.map((step) => step.model?.id).join()

function definitionOf({ kind, parts, steps }: Variant): string {
  const settings = steps.map(({ model, extract }) => [model && modelDigest(model), extract?.definition])
  return JSON.stringify([kind, parts.map((part) => [part.label, part.text]), settings])
}

/** The files that hold its prompts, other than the config. Undefined when there is none. */
export function promptFilesOf(variants: readonly Variant[]): string | undefined {
  const files = variants.flatMap(({ parts, location }) =>
    parts.map((part) => part.location.file).filter((file) => file !== location.file),
  )
  return [...new Set(files)].sort().join('\n') || undefined
}

export function pairVariants(base: readonly Variant[], head: readonly Variant[]): Matching<Variant> {
  const plain = new Set([...base, ...head].filter(({ name, prompt }) => name === prompt).map(({ name }) => name))
  return match(base, head, [
    { key: (variant) => variant.name },
    // A plain model became a list that holds it, or the reverse.
    { key: (variant) => JSON.stringify([variant.prompt, modelsOf(variant)]) },
    // One listed model took another's place.
    { key: (variant) => variant.prompt, lone: true },
    // Several did at once, each from its own vendor.
    { key: ({ prompt, steps }) => JSON.stringify([prompt, steps.map(({ model }) => model?.provider)]), lone: true },
    // A plain model became a list without it, or the reverse: the list's first stands for the list.
    { key: (variant) => (plain.has(variant.prompt) ? variant.prompt : undefined) },
    { key: definitionOf, lone: true },
    // Renamed and edited at once, while its prompt stays in the same file.
    { key: (variant) => promptFilesOf([variant])?.concat('\n', modelsOf(variant)), lone: true },
    { key: (variant) => promptFilesOf([variant]), lone: true },
    // A prompt was renamed under a list of models.
    { key: (variant) => (variant.name === variant.prompt ? undefined : modelsOf(variant)), lone: true },
    anyLoneItem,
  ])
}

/** Only its requests show whether a target's or a prompt function's code changed, so it always may have. */
export function mayAskDifferently(base: Variant, head: Variant): boolean {
  const runsCode = head.kind === 'target' || head.parts.some(({ label }) => PROMPT_FUNCTION.test(label))
  return runsCode || definitionOf(base) !== definitionOf(head)
}
