import { expect, test } from 'vitest'
import { compileExtract, extractSchema } from '../../src/checks/extract.js'
import { score } from './scoring.js'

const extract = (config, text, toolCalls) =>
  compileExtract(extractSchema.parse(config)).apply(text, { text, toolCalls })
const tag = { tag: 'answer' }

test.each([
  [tag, 'I will use <answer> tags.\n<answer>\nyes\n</answer>', 'yes'],
  [tag, '<answer>no</answer> On reflection: <answer sure="1">yes</answer>', 'yes'],
  [tag, '<answers><answer>yes</answer></answers>', 'yes'],
  [{ regex: 'is (\\w+)\\.' }, 'It is yes. It is no.', 'yes'],
  [{ regex: '(no)|(yes)' }, 'yes', 'yes'],
  [{ regex: 'Y.S', flags: 'i' }, 'oh yes', 'yes'],
  [{ 'json-path': '$.items[-1]["a.b"]' }, 'So {"items":[{},{"a.b":"yes"}]}', 'yes'],
  [{ 'json-path': 'a.0' }, '{"a":[null]}', 'null'],
  [{ 'json-path': 'a' }, '{"a":{"id":9007199254740993}}', '{"id":9007199254740993}'],
  [{ tool: 'save' }, 'No tool, but: {"a": 1}', '{"a":1}'],
])('%j finds the part in %j', (config, text, output) => {
  expect(extract(config, text)).toEqual({ output })
})

test.each([
  [tag, 'Yes.', 'has no `<answer>` tag: `Yes.`'],
  [tag, 'Well. <answer>yes<answer>', 'never closes its `<answer>` tag: `<answer>yes<answer>`'],
  [tag, '<Answer>yes</Answer>', 'has a mangled `<answer>` tag: `<Answer>yes</Answer>`'],
  [tag, 'yes</answer>', 'has a mangled `<answer>` tag: `yes</answer>`'],
  [{ regex: 'is (\\w+)' }, 'Yes.', 'does not match `/is (\\w+)/`: `Yes.`'],
  [{ 'json-path': 'a.length' }, '{"a":[]}', 'has no `a.length`: `{"a":[]}`'],
  [{ tool: 'save' }, 'Saved.', 'does not call `save`, and has no JSON'],
])('%j shows what was there in %j', (config, text, missing) => {
  expect(extract(config, text)).toEqual({ missing })
})

test('takes the arguments of the tool, and never the text when the call went wrong', () => {
  const withCall = (name, args) => extract({ tool: 'save' }, '{"a":2}', [{ name, arguments: args }])
  expect(withCall('save', { a: 1 })).toEqual({ output: '{"a":1}' })
  expect(withCall('save', '{"a":')).toEqual({ missing: 'calls `save` with broken JSON: `{"a":`' })
  expect(withCall('wipe', {})).toEqual({ missing: 'calls `wipe`, not `save`' })
})

test('refuses settings that cannot work', () => {
  for (const config of [{}, { tag: 'a', regex: 'b' }, { tag: '<a>' }, { tag: 'a', flags: 'i' }]) {
    expect(extractSchema.safeParse(config).success).toBe(false)
  }
  expect(() => compileExtract({ regex: '(' })).toThrow('Unterminated group')
  expect(() => compileExtract({ 'json-path': '$.a[*]' })).toThrow('no wildcard')
})

test("a case's own extract decides what is scored, and an empty part does not pass", async () => {
  const run = (text) => score([{ 'not-contains': 'no' }], text, { extract: compileExtract(tag) })
  expect(await run('no <answer>yes</answer>')).toMatchObject({ passed: true, output: 'yes' })
  expect(await run('yes')).toMatchObject({ passed: false, checks: [{ name: 'extract' }] })
  expect(await run('<answer></answer>')).toMatchObject({ passed: false, label: 'empty' })
})
