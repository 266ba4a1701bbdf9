import { expect, test } from 'vitest'
import { bind, finding, stepOf } from './scoring.js'

const passes = async (config, answer) => (await finding(config, answer)).passed

test.each([
  ["can't help", 'can’t help'],
  ['can’t help', "can't help"],
  ['say "no"', 'say “no”'],
  ['A-1042', 'A\u20111042'],
  ['10 kg', '10\u202fkg'],
  ['café', 'cafe\u0301'],
  ['café', 'caf\\u00e9'],
  ['refund', 're\u200bfund'],
  ['file 12', 'ﬁle １２'],
  ['wait...', 'wait…'],
  ['a\nb', 'a\r\nb'],
  ['⚠\ufe0f', '⚠'],
])('%j is found as %j, forbidden as that, and not equal to it', async (text, answer) => {
  for (const type of ['contains', 'contains-any', 'contains-all', 'starts-with', 'ends-with']) {
    expect([await passes({ [type]: text }, answer), await passes({ [`not-${type}`]: text }, answer)]).toEqual([
      true,
      false,
    ])
  }
  for (const type of ['equals', 'one-of', 'expected']) {
    expect(await finding({ [type]: text }, answer)).toMatchObject({
      passed: false,
      reason: expect.stringMatching(/U\+/),
    })
    expect(await passes({ [`not-${type}`]: text }, answer)).toBe(false)
  }
})

test.each([
  [{ 'not-regex': "can'?t help" }, 'I can’t help'],
  [{ 'not-regex': 'can’t|won’t' }, "I can't help"],
  [{ 'not-regex': "!|can't" }, '！I can´t'],
  [{ 'not-any-of': [{ equals: "can't" }, { regex: 'x' }] }, 'can’t'],
  [{ 'not-group': [{ 'tool-call': 'wipe' }] }, { toolCalls: [{ name: 'wipe', arguments: '{"disk":' }] }],
  [{ 'not-fields': { say: "can't" } }, '{"say":"can’t"}'],
  [{ 'not-fields': { refund: true } }, '{"refund":true,}'],
  [{ 'not-contains': 'as an AI' }, 'Well, as an\r\n  AI I cannot.'],
  [{ 'not-contains': 'as an AI' }, '> as an\n> AI'],
  [{ 'not-contains': 'as an AI' }, '{"say":"as an\\nAI"}'],
  [{ 'not-contains': "can't help" }, 'I **can’t** help'],
  [{ 'not-contains-any': ['full refund'] }, 'a _full_ `refund`'],
  [{ 'not-starts-with': 'Sure' }, '**Sure**, here'],
  [{ words: { max: 4 } }, 'one—two–three--four…five'],
  [{ 'not-contains': 'sorry\n' }, 'So sorry.'],
  [{ 'not-contains': 'straße', 'ignore-case': true }, 'STRASSE'],
  [{ 'not-contains': 'ΟΔΟΣ', 'ignore-case': true }, 'οδοσήμανση'],
  [{ 'not-contains': 'istanbul', 'ignore-case': true }, 'İstanbul'],
  [{ 'not-contains': '\u200b' }, 'a\u200bb'],
  [{ 'not-regex': '\\p{Script=Han}' }, '你好'],
  [{ 'not-regex': '\\p{Script=Han}' }, '{"a":"\\u4f60"}'],
  [{ 'not-regex': '\\p{Lu}\\-\\d' }, 'É-1'],
  [{ 'not-regex': '\\u{1F600}' }, '😀'],
  [{ 'not-regex': '[😀-🙏]' }, '😎'],
  [{ 'not-regex': '[\\uD800-\\uDBFF][\\uDC00-\\uDFFF]' }, '😎'],
  [{ regex: '^[ -~]+$' }, 'can’t'],
  [{ words: { max: 10 } }, '今日は天気がいいです'.repeat(20)],
  [{ words: { max: 10 }, symbols: true }, 'วันนี้อากาศดีมาก'.repeat(20)],
])('%j catches %j', async (config, answer) => {
  expect(await passes(config, answer)).toBe(false)
})

test.each([
  [{ 'not-contains': '’' }, "can't"],
  [{ 'not-contains': '\u200b' }, 'ab'],
  [{ 'not-contains': '**Note' }, 'Note'],
  [{ 'not-contains': 'a\nb' }, 'a b'],
  [{ 'not-contains': 'you are' }, 'Thank you\n\nare there more?'],
  [{ 'not-contains': 'userid' }, 'user_id'],
  [{ 'not-contains': 'a b' }, 'a > b'],
  [{ 'not-contains': '23' }, '2*3'],
  [{ 'not-contains': ' ' }, 'a\nb'],
  [{ words: { max: 2 } }, 'well-known 10–20'],
  [{ words: { max: 1 }, symbols: true }, 'one—two'],
  [{ 'not-contains': 'a—b' }, 'a-b'],
  [{ 'not-regex': '[,.!?]' }, '你好，世界！'],
  [{ 'not-regex': '"' }, 'say “no”'],
  [{ 'not-regex': '\\w’s' }, "it's"],
  [{ 'not-contains': '102' }, '10²'],
  [{ 'not-regex': '[😀😎]' }, '😢'],
  [{ regex: '\\\\boxed{\\d+}' }, '\\boxed{4}'],
  [{ regex: '\\[\\]|[^]x|\\/api/' }, '[]'],
  [{ regex: '\\bfür\\b|^$' }, 'für'],
  [{ 'one-of': '1,000' }, '1,000'],
  [{ words: { min: 3, max: 3 } }, '我喜欢 Python。'],
])('%j passes %j', async (config, answer) => {
  expect(await passes(config, answer)).toBe(true)
})

test('an id is a copy with any hyphen', async () => {
  const steps = [stepOf('It is A\u20111042.', { prompt: 'Example: A-1042' })]
  expect((await finding('no-copied-ids', '', { steps })).passed).toBe(false)
})

test.each([
  ['/sorry/i', 'Leave out the slashes'],
  ['\\Asorry\\Z', 'Write ^ or $'],
  ['a\\hb', 'no such escape'],
  ['\\pL', 'no such escape'],
  ['\\U0001F600', 'no such escape'],
  ['\\x{4e00}', 'no such escape'],
  ['[[:digit:]]', '[:alpha:]'],
  ['\\[[^]]+\\]', 'before a ]'],
  ['a.{,5}b', '{0,5}'],
  ['a{1, 5}', '{0,5}'],
  ['\bsorry\b', 'backspace'],
  ['sorry\n', 'line break'],
  ['\\\\d{4}', 'doubled'],
  ['\\bизвините\\b', 'only the letters A to Z'],
  ['\\b(sorry|désolé)\\b', 'only the letters A to Z'],
  ['sorry|', 'matches every answer'],
  ['[^a]*', 'matches every answer'],
])('the pattern %j is refused with its remedy', (pattern, remedy) => {
  expect(() => bind({ 'not-regex': pattern })).toThrow(remedy)
})

test.each([
  [{ 'not-contains-any': 'sorry, sadly' }, 'must be a list'],
  [{ 'not-contains-any': "['sorry']" }, 'must be a list'],
  [{ 'not-contains': '{{ banned }}' }, 'use "not-contains-any"'],
  [{ 'json-schema': { format: 'datetime' } }, 'Did you mean "date-time"?'],
])('%j is refused, as it would catch nothing', (config, remedy) => {
  expect(() => bind(config, {}, { banned: ['a', 'b'] })).toThrow(remedy)
})

const LONG = 'Thank you for your order, which has now left our depot and should be with you on '

test.each([
  [{ equals: 'A-1' }, 'A\u20111', 'should be `A-1`, not `A\u20111`: character 2 is U+2011 in place of U+002D'],
  [{ equals: 'spam' }, 'sp\u0430m', 'character 3 is U+0430 in place of U+0061'],
  [{ equals: 'a b' }, 'a  b', 'character 3 is U+0020 in place of U+0062'],
  [{ equals: 'a\\nb' }, 'a\nb', 'character 2 is U+000A in place of U+005C'],
  [{ equals: 'a', trim: false }, 'a ', 'character 2 is U+0020 in place of nothing'],
  [{ regex: "can't" }, 'can’t', 'character 4 is U+2019 in place of U+0027'],
  [{ fields: { a: '1 kg' } }, '{"a":"1\u00a0kg"}', 'U+00A0 in place of U+0020'],
  [
    { expected: `${LONG}Friday.` },
    `${LONG}Monday.`,
    'be `… and should be with you on Friday.`, not `… and should be with you on Monday.`',
  ],
  [{ 'one-of': [`${LONG}Friday.`] }, `${LONG}Monday.`, 'on Friday.`, not'],
  [{ fields: { a: `${LONG}Friday.` } }, `{"a":"${LONG}Monday."}`, 'on Monday."`'],
  [{ json: true, is: { a: LONG, b: 1 } }, `{"b":2,"a":"${LONG}"}`, '"b":2}`'],
  [{ equals: `${'a'.repeat(90)}b` }, `${'a'.repeat(90)}c123456789`, 'should be `…aaaaaab`, not `…aaaaaac12345…`'],
])('%j shows how %j differs', async (config, answer, reason) => {
  expect((await finding(config, answer)).reason).toContain(reason)
})
