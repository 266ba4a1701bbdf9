import type { RuleChange } from '../../core/comparison.js'
import { formatLocation } from '../../core/errors.js'
import { diffOf } from '../diff/diff.js'
import { type Block, code, codeList, type DiffPiece, paragraph } from '../document/document.js'
import { clip } from '../document/excerpt.js'
import { promptChanges } from '../facts/prompt-changes.js'
import { type Context, foldOf, groupsOf, listOf, onVariant } from './context.js'

const MOST_DEFINITIONS = 10

const RULE_TITLES: Record<RuleChange['kind'], string> = {
  checks: 'Checks changed in ',
  policy: 'Policy changed in ',
  limits: 'Limits changed in ',
  quarantine: 'Quarantine changed in ',
  'suite-removed': 'Suite removed: ',
}

export function promptFold({ outcome, capacity }: Context): Block[] {
  const changes = promptChanges(outcome)
  const groups = groupsOf(changes, capacity.rows, 'change', ({ label, before, after, location, edits, places }) => {
    const [first] = places
    const where = first && places.length === 1 ? onVariant(outcome, first) : [` on ${places.length} variants`]
    const files = edits?.map(formatLocation) ?? [location.file]
    const file = files.length === 0 || files[0] === label ? [] : [' (', ...codeList(files, files.length), ')']
    return [paragraph([code(label), ...where, ...file]), { kind: 'diff', ...diffOf(before, after) }]
  })
  return foldOf('What changed in the prompt', groups)
}

export function ruleFold(context: Context): Block[] {
  const { outcome, capacity } = context
  const pieces = (kind: 'removed' | 'added', definitions: string[]): DiffPiece[] => [
    ...definitions.slice(0, MOST_DEFINITIONS).map((text) => ({ kind, text: clip(text, 300).replace(/\r?\n/g, '↵') })),
    ...(definitions.length > MOST_DEFINITIONS
      ? [{ kind: 'gap' as const, text: `${definitions.length - MOST_DEFINITIONS} more ${kind}` }]
      : []),
  ]
  const groups = groupsOf(outcome.ruleChanges, capacity.rows, 'change', ({ kind, suite, removed, added }): Block[] => {
    const lines = [...pieces('removed', removed), ...pieces('added', added)]
    const title = paragraph([RULE_TITLES[kind], code(suite)])
    return lines.length === 0 ? [title] : [title, { kind: 'diff', by: 'line', pieces: lines }]
  })
  return foldOf('What changed in how cases are judged', groups)
}

export function removedVariants(context: Context): Block[] {
  const removed = context.outcome.suites.flatMap(({ suite, removedVariants }) =>
    removedVariants.map(({ name }) => ['Variant ', code(name), ' was removed from ', code(suite.name), '.']),
  )
  return listOf(context, removed, 'removed variant', (line) => line)
}
