import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { pairProjects, sameChecks } from '../../src/compare/pairing.js'
import { caseOf, check, suiteOf, variantOf } from './builders.js'

const pairAll = (base, head) => pairProjects({ suites: base.map(suiteOf) }, { suites: head.map(suiteOf) })
const pair = (base, head) => pairAll([base], [head]).suites[0]
const indexes = (base, head) => pair({ cases: base }, { cases: head }).cases.map((entry) => base.indexOf(entry.base))

describe('suites', () => {
  test('pair by name, and one that goes with one that comes', () => {
    const { suites, ruleChanges } = pairAll([{ name: 'a' }, { name: 'b' }], [{ name: 'c' }, { name: 'a' }])
    expect(suites.map(({ base }) => base.name)).toEqual(['b', 'a'])
    expect(ruleChanges).toEqual([])
  })

  test('are not guessed at when two go, and their removal is a rule change', () => {
    const { suites, ruleChanges } = pairAll([{ name: 'a' }, { name: 'b' }], [{ name: 'c' }])
    expect(suites[0]).toMatchObject({ base: undefined, onHeadCases: false })
    expect(ruleChanges.map(({ kind, suite }) => `${kind} ${suite}`)).toEqual(['suite-removed a', 'suite-removed b'])
  })
})

test.each([
  ['one renamed', 'a b', 'a c', 'a b'],
  ['one added', 'a', 'a b', 'a -'],
  ['two replaced', 'a b', 'c d', '- -'],
  ['a listed model swapped under two prompts', 'a@x a@y b@x b@y', 'a@x a@z b@x b@z', 'a@x a@y b@x b@y'],
  ['a plain model in a new list', 'a b', 'a@x a@m b@x b@m', '- a - b'],
  ['a list cut to a plain model', 'a@x a@m', 'a', 'a@m'],
  ['a plain model replaced by a list', 'a', 'a@x a@y', 'a -'],
  ['a prompt renamed under a list', 'a@x a@y', 'b@y b@x', 'a@y a@x'],
])('variants: %s', (_, base, head, partners) => {
  const side = (names) => ({ variants: names.split(' ').map((name) => variantOf(name)) })
  const { variants, removedVariants } = pair(side(base), side(head))
  expect(variants.map((entry) => entry.base?.name ?? '-').join(' ')).toBe(partners)
  expect(removedVariants.map(({ name }) => name)).toEqual(
    base.split(' ').filter((n) => !partners.split(' ').includes(n)),
  )
})

describe('cases', () => {
  test('are edited by a new input, not by a new `expected` or an unread field', () => {
    const base = ['a', 'b', 'c', 'gone'].map((id) => caseOf({ id, q: id, expected: 1 }))
    const head = [
      { id: 'new', q: 'gone', expected: 1 },
      { id: 'a', q: 'other', expected: 1 },
      { id: 'b', q: 'b', expected: 2 },
      { id: 'c', q: 'c', expected: 1, note: 'x' },
    ].map((fields) => caseOf(fields))
    const cases = pair({ cases: base }, { cases: head }).cases.map((c) => [c.head?.id, c.base?.id, c.edited])
    expect(cases).toEqual([
      ['new', undefined, false],
      ['a', 'a', true],
      ['b', 'b', false],
      ['c', 'c', false],
      [undefined, 'gone', false],
    ])
  })

  test('that share only a category do not pair', () => {
    const base = ['a', 'b'].map((q) => caseOf({ lang: 'en', q }, ['lang', 'q']))
    const head = ['z', 'a'].map((query) => caseOf({ lang: 'en', query }, ['lang', 'query']))
    expect(indexes(base, head)).toEqual([-1, 0, 1])
    expect(pair({ cases: base }, { cases: head }).cases[2].head).toBeUndefined()
  })

  test('that the prompt can no longer tell apart find their own partner', () => {
    const fields = [1, 2, 3].map((tier) => ({ q: 'same', tier }))
    const base = fields.map((entry) => caseOf(entry, ['q', 'tier']))
    const head = fields.toReversed().map((entry) => caseOf(entry, ['q']))
    expect(indexes(base, head)).toEqual([2, 1, 0])
  })

  test('with equal inputs and numbered ids follow their checks into a new order', () => {
    const side = (all) => all.map((expected, index) => caseOf({ q: 'a', expected }, ['q'], { id: `a-${index}` }))
    expect(indexes(side(['x', 'y']), side(['y', 'x']))).toEqual([1, 0])
  })

  test('are not edited when a number becomes its text', () => {
    const { cases } = pair({ cases: [caseOf({ q: 1, expected: 2 })] }, { cases: [caseOf({ q: '1', expected: '2' })] })
    expect(cases).toMatchObject([{ base: { input: { q: 1 } }, head: { input: { q: '1' } }, edited: false }])
  })

  test('fall back on the head’s cases only when none is like the base’s and the prompt changed', () => {
    const base = { cases: [caseOf({ id: 'a', q: 1 }), caseOf({ id: 'b', q: 2 })] }
    const cases = [caseOf({ id: 'a', q: 3 }), caseOf({ id: 'c', q: 4 })]
    expect(pair(base, { cases }).onHeadCases).toBe(false)
    const variants = [variantOf('v', { text: 'new' })]
    expect(pair(base, { ...base, variants }).onHeadCases).toBe(false)
    const pairing = pair(base, { cases, variants })
    expect(pairing.onHeadCases).toBe(true)
    expect(pairing.cases).toEqual([
      ...cases.map((head) => ({ head, base: head, edited: false })),
      { base: base.cases[1], edited: false },
    ])
  })

  const records = fc.uniqueArray(
    fc.record({ q: fc.string(), lang: fc.constantFrom('en', 'de'), extra: fc.jsonValue(), expected: fc.nat(2) }),
    { selector: ({ q }) => q, minLength: 1 },
  )
  const edits = {
    nothing: (fields) => [fields, ['q', 'lang']],
    'reads one more field': (fields) => [fields, ['q', 'lang', 'extra']],
    'reads a new field': (fields) => [{ ...fields, fresh: 1 }, ['q', 'lang', 'fresh']],
    'stops reading a field': (fields) => [fields, ['lang']],
    'drops a field': ({ lang, ...fields }) => [fields, ['q']],
    'renames a field': ({ q, ...fields }) => [{ ...fields, query: q }, ['query', 'lang']],
    'renames every field': ({ q, lang, ...fields }) => [{ ...fields, z: q, a: lang }, ['a', 'z']],
  }

  test.each(Object.keys(edits))('without ids keep their partner, in any order, when the change %s', (name) => {
    const shuffled = records.chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray([...all.keys()])))
    const property = fc.property(shuffled, fc.boolean(), fc.boolean(), ([all, kept], addIds, newExpected) => {
      const base = all.map((fields) => caseOf(fields, ['q', 'lang']))
      const head = kept.map((index) => {
        const [fields, reads] = edits[name](all[index])
        return caseOf({ ...fields, ...(addIds && { id: `id-${index}` }), ...(newExpected && { expected: 9 }) }, reads)
      })
      const { cases } = pair({ cases: base }, { cases: head })
      const removed = [...all.keys()].filter((index) => !kept.includes(index))
      expect(cases.map((entry) => base.indexOf(entry.base))).toEqual([...kept, ...removed])
      expect(cases.flatMap((entry) => entry.head ?? [])).toEqual(head)
      expect(cases.some((entry) => entry.edited)).toBe(false)
    })
    fc.assert(property, { seed: 1, numRuns: 100 })
  })

  test('of unrelated suites each appear exactly once', () => {
    const fields = fc.record(
      { id: fc.constantFrom('a', 'b', 'c'), q: fc.nat(2), r: fc.nat(2) },
      { requiredKeys: ['q', 'r'] },
    )
    const side = fc
      .tuple(fc.array(fields), fc.subarray(['q', 'r']))
      .map(([all, reads]) => all.map((entry) => caseOf(entry, reads)))
    const property = fc.property(side, side, (base, head) => {
      const { cases } = pair({ cases: base }, { cases: head })
      const partners = cases.flatMap((entry) => (entry.base ? base.indexOf(entry.base) : []))
      expect(partners.sort((a, b) => a - b)).toEqual([...base.keys()])
      expect(cases.flatMap((entry) => entry.head ?? [])).toEqual(head)
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

describe('rule changes', () => {
  const withChecks = (id, checks, rest) => caseOf({ id, q: id }, ['q'], { checks, ...rest })

  test('name checks, policy, limits and quarantine', () => {
    const base = { cases: ['a', 'b'].map((id) => withChecks(id, [check('json')])), limits: [{ minPassRate: 0.9 }] }
    const cases = [withChecks('a', [check('json', 2)]), withChecks('b', [check('json', 2)], { quarantine: 'vague' })]
    const head = { cases, policy: 'net', limits: [{ minPassRate: 0.07, tag: 'x' }] }
    expect(pairAll([base], [head]).ruleChanges).toEqual([
      { kind: 'checks', suite: 's', removed: ['json'], added: ['json (weight 2)'] },
      { kind: 'policy', suite: 's', removed: ['any'], added: ['net'] },
      { kind: 'limits', suite: 's', removed: ['min-pass-rate 90%'], added: ['min-pass-rate 7% for tag "x"'] },
      { kind: 'quarantine', suite: 's', removed: [], added: ['b: vague'] },
    ])
  })

  test('are reported for a holdout case without a word of it', () => {
    const base = { cases: [withChecks('secret', [check('contains: secret')], { holdout: true })] }
    const head = { cases: [withChecks('secret', [check('regex: secret')], { holdout: true, quarantine: 'secret' })] }
    const { ruleChanges } = pairAll([base], [head])
    expect(ruleChanges.map(({ kind }) => kind)).toEqual(['checks', 'quarantine'])
    expect(JSON.stringify(ruleChanges)).not.toContain('secret')
  })

  test('ignore the order of checks, but not the pass mark', () => {
    const base = withChecks('a', [check('x'), check('y')])
    expect(sameChecks(base, withChecks('a', [check('y'), check('x')]))).toBe(true)
    expect(sameChecks(base, { ...base, passMark: 0.5 })).toBe(false)
  })
})
