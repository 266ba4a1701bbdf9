import { describe, expect, test } from 'vitest'
import { expectedCheck } from '../../src/checks/compile.js'
import { finding, score, stepOf } from './scoring.js'

const call = (name, args) => ({ toolCalls: [{ id: 'call_1', name, arguments: args }] })
const usage = (input, output) => ({ text: 'x', usage: { input, output } })
const person = {
  type: 'object',
  required: ['name'],
  additionalProperties: false,
  properties: { name: { type: 'string', pattern: '^[A-Z]' }, pets: { type: 'array', items: { enum: ['cat'] } } },
}

// A check, an answer that passes, one that fails, and the reason for that.
const TABLE = [
  [{ equals: 'yes' }, ' yes\n', 'Yes', 'should be `yes`, not `Yes`'],
  [{ equals: 'ÉTÉ', 'ignore-case': true }, 'été', 'ete', 'should be `ÉTÉ`, not `ete`'],
  [{ contains: 'refund' }, 'a refund', 'a Refund', 'does not contain `refund`'],
  [{ contains: 404 }, 'error 404', 'error 500', 'does not contain `404`'],
  [{ 'contains-any': ['a1', 'b2'], 'ignore-case': true }, 'B2', 'c3', 'contains none of `a1`, `b2`'],
  [{ 'contains-all': ['a1', 'b2'] }, 'b2 a1', 'a1', 'does not contain `b2`'],
  [{ 'starts-with': 'Dear' }, '\nDear Sir', 'Oh Dear', 'does not start with `Dear`'],
  [{ 'ends-with': '?' }, 'Why?\n', 'Why? No', 'does not end with `?`'],
  [{ 'one-of': ['bug', 'idea'] }, 'idea\n', 'a bug', 'should be one of `bug`, `idea`, not `a bug`'],
  [{ regex: '^\\d{4}$' }, '1999\n', 'in 1999', 'does not match `/^\\d{4}$/`'],
  [{ regex: '^b.c', flags: 'ms', 'ignore-case': true }, 'a\nB\nc', 'abc', 'does not match `/^b.c/`'],
  [{ words: { max: 2 } }, "- it's fine", 'one two three', 'has 3 words, more than 2'],
  [{ characters: { min: 2, max: 2 } }, '👍👍', '👍', 'has 1 character, fewer than 2'],
  [{ 'edit-distance': 'kitten', max: 2 }, 'sitten', 'sitting', 'is more than 2 edits from `kitten`'],
  [{ json: null }, 'So: {"a":1}', '{"a":1,}', 'has broken JSON: `{"a":1,}`'],
  [{ json: true, strict: true }, ' {"a":1}\n', '```json\n{"a":1}\n```', 'has its JSON inside a code fence'],
  [{ json: true, strict: true }, '[]', 'So: {"a":1}', 'has text around its JSON'],
  [{ expected: '{{ x }}' }, '{{ x }}', 'y', 'should be `{{ x }}`, not `y`'],
  [{ fields: { n: 1 }, tolerance: 0.1 }, '{"n":1.1}', '{"n":1.2}', '`n` should be `1` ± 0.1, not `1.2`'],
  [{ fields: { t: [1, 1, 2] }, unordered: true }, '{"t":[2,1,1]}', '{"t":[2,2,1]}', '`t` should include `1`'],
  [{ fields: [{}, { a: 1 }], unordered: true }, '[{"a":1},{"a":2}]', '[{},{}]', 'should include `{"a":1}`'],
  [{ 'json-schema': person }, '{"name":"Ada"}', '{}', /^does not fit the schema: .*required property "name"/],
  [{ 'json-schema': person }, '{"name":"Ada"}', '{"name":"ada"}', /at `name`: .*pattern/],
  [{ 'json-schema': person }, '{"name":"A"}', '{"name":"A","pets":["dog"]}', /at `pets\[0\]`: .*"cat"/],
  [{ 'json-schema': person }, '{"name":"A"}', '{"name":"A","age":1}', /at `age`: It is not allowed/],
  [{ 'tool-call': 'look' }, call('look', {}), call('leap', {}), 'does not call `look`, but `leap`'],
  [{ 'tool-call': null }, call('look', {}), 'I would look.', 'calls no tool'],
  [
    { 'tool-call': 'look', arguments: { city: 'Oslo' } },
    call('look', { city: 'Oslo', days: 2 }),
    call('look', { city: 'Bern' }),
    'calls `look`, but `city` should be `"Oslo"`, not `"Bern"`',
  ],
  [{ syntax: 'json' }, 'Here:\n```json\n{"a":1}\n```', 'Here: {"a":1}', /^is not valid JSON/],
  [{ syntax: 'xml' }, '<a><![CDATA[\n```\nx\n```\n]]></a>', '<a><b></a>', /^is not valid XML: Missing end tag/],
  [{ syntax: 'xml', strict: true }, '<a/>', '```xml\n<a/>\n```', 'is inside a code fence'],
  [{ syntax: 'regex' }, '```\n^(a|b)$\n```', '```regex\n(a\n```', 'is not valid regex: Unterminated group'],
  [
    { 'max-latency': 100 },
    { text: 'x', latencyMs: 100 },
    { text: 'x', latencyMs: 101 },
    'takes 101 ms, more than 100 ms',
  ],
  [{ 'max-tokens': 15 }, usage(10, 5), usage(10, 6), 'uses 16 tokens, more than 15 tokens'],
  [{ 'max-tokens': 5, count: 'output' }, usage(99, 5), usage(0, 6), /^uses 6 output tokens/],
  [{ 'max-cost': 0.001 }, { text: 'x', cost: 0 }, { text: 'x', cost: 0.0012 }, 'costs $0.0012, more than $0.001'],
  [{ 'any-of': [{ equals: 'a' }, 'json'] }, '{}', 'b', 'should be `a`, not `b`; has no JSON'],
  [{ group: [{ contains: 'a' }, { contains: 'b' }] }, 'ab', 'a', 'does not contain `b`'],
  [
    { group: [{ contains: 'a', weight: 3 }, { contains: 'b' }], threshold: 0.75 },
    'a',
    'b',
    'scores 0.25, where 0.75 passes: does not contain `a`',
  ],
]

test.each(TABLE)('%j passes, fails with a reason, and turns round when negated', async (config, good, bad, reason) => {
  const [[type, argument], ...options] = Object.entries(config)
  expect(await finding(config, good)).toMatchObject({ name: type, passed: true })
  const failed = await finding(config, bad)
  expect(failed).toMatchObject({
    passed: false,
    reason: reason instanceof RegExp ? expect.stringMatching(reason) : reason,
  })

  const prefixed = Object.fromEntries([[`not-${type}`, argument], ...options])
  for (const negated of [prefixed, { ...config, not: true }]) {
    expect(await finding(negated, bad)).toMatchObject({ name: `not-${type}`, passed: true, score: 1 - failed.score })
    expect(await finding(negated, good)).toMatchObject({ passed: false, reason: expect.stringMatching(/forbids$/) })
  }
})

test('a negated check names what it found', async () => {
  const { reason } = await finding({ 'not-contains-any': ['sadly', 'sorry'] }, 'So sorry.')
  expect(reason).toBe('contains `sorry`, which this check forbids')
})

test('a tool call with broken arguments fails both ways', async () => {
  for (const type of ['tool-call', 'not-tool-call']) {
    expect(await finding({ [type]: 'wipe' }, call('wipe', '{"disk":'))).toMatchObject({ passed: false })
  }
})

test.each(['max-tokens', 'max-cost', 'not-max-cost'])('%s is an error when the figure is unknown', async (type) => {
  await expect(finding({ [type]: 100 }, 'x')).rejects.toMatchObject({ kind: 'check' })
})

test('a schema is read from a YAML file, and follows its own references', async () => {
  const files = {
    's.yaml': 'title: "{{ no.template }}"\nitems: { $ref: "#/$defs/id" }\n$defs:\n  id: { type: integer }\n',
  }
  const config = { 'json-schema': { file: 's.yaml' } }
  expect((await finding(config, '[1, 2]', { files })).passed).toBe(true)
  expect((await finding(config, '[1, "2"]', { files })).reason).toMatch(/at `\[1\]`/)
})

describe('a runaway regex', () => {
  const text = `${'a'.repeat(60)}!`
  test.each([
    [{ 'not-regex': '^(a+)+$' }, text],
    [{ regex: 'a*a*a*a*a*a*a*a*a*a*a*a*b' }, text],
    [{ 'json-schema': { pattern: '^(a|a)*$' } }, JSON.stringify(text)],
  ])('is an error in %j', async (config, answer) => {
    await expect(finding(config, answer)).rejects.toMatchObject({
      kind: 'check',
      message: expect.stringContaining('ran out of time'),
    })
  })
})

describe('expected', () => {
  test.each([
    ['refund\n', ' refund '],
    [12.5, '12.50'],
    [42, '```json\n42\n```'],
    [true, 'True'],
    [null, 'null'],
    [{ id: null, who: { age: 3 } }, 'Sure: {"id":null,"who":{"age":3.0,"name":"Al"},"more":1}'],
    [[{ a: 1 }, 'b'], '[{"a":1,"z":0},"b"]'],
    [{ id: '9007199254740993' }, '{"note":"9007199254740995","id":9007199254740993}'],
  ])('%j matches %j', async (expected, answer) => {
    expect((await finding(expectedCheck(expected), answer)).passed).toBe(true)
  })

  test.each([
    ['007', '7', 'should be `007`, not `7`'],
    [42, '42 or so', 'should be `42`, not `42 or so`'],
    [{ order_id: null }, '{"order_id":"UNKNOWN"}', '`order_id` should be `null`, not `"UNKNOWN"`'],
    [{ order_id: null }, '{}', '`order_id` should be `null`, but is missing'],
    [{ constructor: null }, '{}', '`constructor` should be `null`, but is missing'],
    [{ n: 12 }, '{"n":"12"}', '`n` should be `12`, not `"12"`'],
    [{ n: '12' }, '{"n":12}', '`n` should be `"12"`, not `12`'],
    [{ a: [{ b: 1 }], c: 2 }, '{"a":[{"b":2}],"c":3}', '`a[0].b` should be `1`, not `2`; `c` should be `2`, not `3`'],
    [['a'], '["a","b"]', 'should have 1 item, not 2'],
    [{ a: 1 }, '[{"a":1}]', 'should be `{"a":1}`, not `[{"a":1}]`'],
    [{ a: 1 }, '{"b":{"a":1}', 'has broken JSON: `{"b":{"a":1}`'],
    [{ n: 2 ** 53 }, '{"n":9007199254740993}', '`n` should be `9007199254740992`, not `9007199254740993`'],
    [2 ** 53, '9007199254740993', 'should be `9007199254740992`, not `9007199254740993`'],
  ])('%j does not match %j', async (expected, answer, reason) => {
    expect(await finding(expectedCheck(expected), answer)).toMatchObject({ passed: false, reason })
  })
})

describe('no-copied-ids', () => {
  const prompt = 'Today is 2026-03-04. Example:\nA-1042 and 88213 are late. Message: '
  const check = (message, answer, config = 'no-copied-ids') =>
    finding(config, '', { fields: { message }, steps: [stepOf(answer, { prompt: prompt + message })] })

  test("fails on an id from the prompt's examples", async () => {
    expect(await check('Where is 188213?', '{"ids":["A-1042",88213]}')).toMatchObject({
      passed: false,
      reason: 'copies `A-1042`, `88213` from the prompt',
    })
  })

  test("passes on the case's own ids, however it spells them, and on dates", async () => {
    expect((await check('B-7777 and a 1042', 'B-7777 and A-1042 ship on 2026-03-04')).passed).toBe(true)
  })

  test('takes a pattern for other ids', async () => {
    expect((await check('Hi', 'late', { 'no-copied-ids': true, pattern: 'l[a-z]te' })).passed).toBe(false)
  })
})

describe('scoring', () => {
  test('weighs the checks, and needs all to pass unless there is a pass mark', async () => {
    const checks = [{ contains: 'a', weight: 3 }, { contains: 'b' }]
    expect(await score(checks, 'a')).toMatchObject({ passed: false, score: 0.75 })
    expect(await score(checks, 'a', { options: { passMark: 0.75 } })).toMatchObject({ passed: true })
  })

  test('a check of weight 0 is reported, and decides only when it is alone', async () => {
    const watched = { contains: 'b', weight: 0, name: 'watched' }
    const result = await score([{ contains: 'a' }, watched], 'a')
    expect(result).toMatchObject({ passed: true, score: 1, checks: [{}, { name: 'watched', passed: false }] })
    expect(await score([watched], 'a')).toMatchObject({ passed: false, score: 0 })
  })

  test.each([
    ['truncated', { stop: 'truncated' }],
    ['refused', { text: 'No.', stop: 'refused' }],
    ['filtered', { stop: 'filtered' }],
    ['empty', ' \n'],
  ])('a %s answer fails under its label, whatever the checks', async (label, answer) => {
    expect(await score([{ 'not-contains': 'x' }], answer)).toMatchObject({ passed: false, score: 0, label })
  })

  test('an empty answer can be expected, but not a truncated one', async () => {
    expect(await score([expectedCheck('')], '\n')).toMatchObject({ passed: true })
    expect(await score([expectedCheck('')], { stop: 'truncated' })).toMatchObject({ label: 'truncated' })
  })

  test('an answer with only a tool call is shown without its id', async () => {
    const result = await score([{ contains: 'Oslo' }], call('look', { city: 'Oslo' }))
    expect(result).toMatchObject({ passed: true, output: '{"name":"look","arguments":{"city":"Oslo"}}' })
  })

  test('a check reads its step, and is left out for a variant without it', async () => {
    const checks = [{ equals: '7', step: 'rate' }, { equals: 'keep' }]
    const chain = await score(checks, '', { steps: [stepOf('6', { name: 'rate' }), stepOf('keep')] })
    expect(chain.checks).toMatchObject([{ name: 'equals (rate)', passed: false }, { passed: true }])
    expect(await score(checks, 'keep')).toMatchObject({ passed: true, checks: [{ name: 'equals' }] })
    expect(await score(checks.slice(0, 1), '7')).toMatchObject({ passed: false })
  })

  test("a budget adds up a chain's steps", async () => {
    const steps = [stepOf(usage(5, 5), { name: 'rate' }), stepOf(usage(5, 5))]
    const result = await score([{ 'max-tokens': 15 }, { 'max-tokens': 15, step: 'rate' }], '', { steps })
    expect(result.checks.map((check) => check.passed)).toEqual([false, true])
  })
})

test('a reason does not cut a character in half', async () => {
  const { reason } = await finding({ equals: 'x' }, `a${'😀'.repeat(100)}`)
  expect(reason).toContain('😀…')
})
