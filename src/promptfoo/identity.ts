import { groupBy } from '../compare/matching.js'
import { canonicalJson } from '../core/json.js'
import type { PromptPart } from '../core/suite.js'
import { printed } from '../suite/as-typed.js'
import { assignIds } from '../suite/case-ids.js'
import type { Defaults, Draft } from './cases.js'
import { fileIn } from './entry.js'

/**
 * Gives each case its input and id, and returns what the tests share. That belongs to the prompt: an edit of it is to
 * be compared, and must not make every case another one. `reads` is undefined when any variable may count.
 */
export function identify(drafts: Draft[], reads: ReadonlySet<string> | undefined, defaults: Defaults): PromptPart[] {
  const [first] = drafts
  if (!first) return []
  const sharedFiles = Object.keys(first.written).filter(
    (name) => fileIn(first.written[name]) && drafts.every(({ written }) => written[name] === first.written[name]),
  )
  const shared = new Map<string, PromptPart>()
  const counts = (name: string) => reads?.has(name) ?? true

  for (const { testCase, entry, written } of drafts) {
    for (const [name, value] of Object.entries(testCase.fields)) {
      if (!counts(name)) continue
      if (name in written && !(drafts.length > 1 && sharedFiles.includes(name))) testCase.input[name] = value
      else if (!shared.has(name)) {
        const { location } = (name in written ? entry : defaults.prompt).get('vars').get(name)
        shared.set(name, { label: `vars.${name}`, text: printed(value), location })
      }
    }
    for (const key of ['prefix', 'suffix']) {
      const affix = entry.get('options').get(key).text()
      if (affix) testCase.input[`__${key}`] = affix
    }
  }
  for (const key of ['prefix', 'suffix']) {
    const affix = defaults.prompt.get('options').get(key)
    if (affix.isGiven) shared.set(`__${key}`, { label: key, text: affix.text() ?? '', location: affix.location })
  }
  assignStableIds(drafts)
  return [...shared.values()]
}

/** A description names its case, but is no id of its own: rewording one must not hide a regression. */
function assignStableIds(drafts: Draft[]): void {
  const descriptionOf = ({ entry }: Draft) => entry.get('description').text()?.trim() || undefined
  const described = groupBy(drafts, descriptionOf)
  const unnamed = (draft: Draft) => {
    const description = descriptionOf(draft)
    const isUnique = description !== undefined && described.get(description)?.length === 1
    return { ...draft.testCase, ownId: isUnique ? description : undefined }
  }
  // Cases with one input are numbered, so they are put in an order that does not depend on the file's.
  const ordered = [...groupBy(drafts, ({ testCase }) => JSON.stringify(testCase.input)).values()].flatMap((alike) => {
    if (alike.length === 1) return alike
    const keyed = alike.map((draft) => ({ draft, key: canonicalJson([draft.entry.value, draft.written]) }))
    return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ draft }) => draft)
  })
  const ids = assignIds(ordered.map(unnamed))
  ordered.forEach(({ testCase }, index) => {
    testCase.id = ids[index] ?? ''
  })
}
