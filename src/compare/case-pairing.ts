import { groupBy } from '../core/group-by.js'
import { canonicalJson } from '../core/json.js'
import type { Case } from '../core/suite.js'
import { type Likeness, match } from './matching.js'

export interface CasePairing {
  head?: Case
  base?: Case
  /** The same case, but a value that both sides' prompts read differs. */
  edited: boolean
}

const ABOUT_THE_CASE = ['id', 'expected', 'checks', 'tags', 'holdout', 'quarantine']

/** In the head's order, with the removed cases last. */
export function pairCases(base: readonly Case[], head: readonly Case[], { ignoreIds = false } = {}): CasePairing[] {
  if (base.length === 0) return head.map((testCase) => ({ head: testCase, edited: false }))
  const read = { base: fieldsRead(base), head: fieldsRead(head) }
  const shared = read.head.filter((name) => read.base.includes(name))
  const sameFields = shared.length === read.base.length && shared.length === read.head.length

  // An id that was made from the input means the same on both sides only while they read the same fields. Among equal
  // inputs it is a mere number, which a new order changes, so their checks must agree as well.
  const madeId = ({ id, fields }: Case) =>
    sameFields && !ignoreIds ? canonicalJson([id, fields.expected, fields.checks]) : undefined
  const isNamed = (testCase: Case) => testCase.hasOwnId && !ignoreIds
  const byId = match(base, head, [{ key: (testCase) => (isNamed(testCase) ? testCase.id : madeId(testCase)) }])
  const { partners } = byId
  let { gone } = byId
  const likenesses = contentLikenesses({ base, head }, read, shared)
  // Two cases with different ids of their own are different cases, however alike.
  for (const ownIdOnBase of [false, true]) {
    const come = head.filter((testCase) => !partners.has(testCase) && !(ownIdOnBase && isNamed(testCase)))
    const candidates = gone.filter((testCase) => isNamed(testCase) === ownIdOnBase)
    const found = match(candidates, come, likenesses).partners
    for (const [testCase, partner] of found) partners.set(testCase, partner)
    const taken = new Set(found.values())
    gone = gone.filter((testCase) => !taken.has(testCase))
  }

  const paired = head.map((testCase): CasePairing => {
    const partner = partners.get(testCase)
    const edited = partner !== undefined && shared.some((name) => textOf(partner, name) !== textOf(testCase, name))
    return { head: testCase, base: partner, edited }
  })
  return paired.concat(gone.map((testCase) => ({ base: testCase, edited: false })))
}

/** From the strictest to the loosest, so that cases which the prompt cannot tell apart still find their own partner. */
function contentLikenesses(
  cases: Record<'base' | 'head', readonly Case[]>,
  read: Record<'base' | 'head', string[]>,
  shared: string[],
): Likeness<Case>[] {
  const unshared = (side: 'base' | 'head') => read[side].filter((name) => !shared.includes(name))
  const own = { base: unshared('base'), head: unshared('head') }
  const sharedValues = (testCase: Case) => canonicalJson(shared.map((name) => textOf(testCase, name)))
  // Without their names, so that a renamed field matches.
  const allValues = (testCase: Case, side: 'base' | 'head') =>
    sharedValues(testCase) + canonicalJson(own[side].map((name) => textOf(testCase, name)).sort())

  // When each side reads a field of its own, the shared ones may be no more than a language or a category.
  const ambiguous = new Set<string>()
  if (own.base.length > 0 && own.head.length > 0) {
    for (const side of [cases.base, cases.head]) {
      for (const [values, alike] of groupBy(side, sharedValues)) if (alike.length > 1) ambiguous.add(values)
    }
  }
  const tellingValues = (testCase: Case) => {
    const values = sharedValues(testCase)
    return shared.length === 0 || ambiguous.has(values) ? undefined : values
  }

  const keys: Likeness<Case>['key'][] = [(testCase) => fieldsBut(testCase, ABOUT_THE_CASE), allValues, tellingValues]
  const withExpected = (key: Likeness<Case>['key']): Likeness<Case> => ({
    key(testCase, side) {
      const values = key(testCase, side)
      return values === undefined ? undefined : `${values} ${canonicalJson(testCase.fields.expected)}`
    },
  })
  return [{ key: (testCase) => fieldsBut(testCase, ['id']) }, ...keys.flatMap((key) => [withExpected(key), { key }])]
}

function fieldsRead(cases: readonly Case[]): string[] {
  const names = new Set<string>()
  for (const { input } of cases) for (const name in input) names.add(name)
  return [...names]
}

function fieldsBut({ fields, input }: Case, names: string[]): string {
  const kept = Object.entries(fields).filter(([name]) => !names.includes(name) || name in input)
  return canonicalJson(Object.fromEntries(kept))
}

/** As a prompt shows it: 1 and "1" are one value, so that a move from CSV to JSON edits nothing. */
function textOf({ input }: Case, name: string): string | undefined {
  const value = input[name]
  return typeof value === 'string' || value === undefined ? value : canonicalJson(value)
}
