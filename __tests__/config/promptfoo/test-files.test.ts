import { expect, test } from 'vitest'
import { passes, problemOf, promptsOf } from '../loading.js'
import { config, load } from './loading.js'

const from = async (name, content, settings) =>
  (await load({ ...config({ tests: `file://${name}`, ...settings }), [name]: content })).suites[0]

test('a YAML prompt that would be cut is refused, and not sent as text', async () => {
  const files = { ...config({ prompts: ['p.yaml'] }), 'p.yaml': '# Chat\n- role: user\n  content: see order #4711' }
  expect(await problemOf(load(files))).toContain('p.yaml:3: YAML drops')
})

test.each([
  ['t.csv', 'q,n,__expected\n,kg,\na,1,x\nb,2,x', 't.csv:2: this looks like a row of units'],
  ['t.csv', 'q,n,__expected\na,1,x\nTotal,1,', 't.csv:3: this looks like a row of totals'],
  [
    't.csv',
    'Q,__expected\na,x',
    't.csv:2: this test has no variable "q", so it would be empty in the prompt. Rename its "Q"',
  ],
  ['t.csv', 'q\nHi, friend\nYes, please', 't.csv:2: this row has 2 cells'],
  ['t.csv', 'Hi, friend\nYes, please', "Name it in the file's first line"],
  ['t.csv', 'q,Expected\na,x', 't.csv:2: nothing checks the column "Expected"'],
  ['t.csv', 'q,q,__expected\na,b,x', 't.csv:1: two columns are named "q"'],
  ['t.jsonl', '{"vars":{"q":"a"}}\n{"vars":{"Q":"b"}}', 't.jsonl:2: this test has no variable "q"'],
  ['t.json', '[{"q":"a"}]', 'Put it under "vars"'],
  ['t.yaml', '- vars:\n    q: order #4711, please', 't.yaml:2: YAML drops'],
])('names the cause in %s %j', async (name, content, message) => {
  expect(await problemOf(from(name, content))).toContain(message)
})

test.each([
  ['t.csv', 'q,__metadata:topic\na,greeting\nb,other'],
  ['t.csv', 'q,field\na,description\nb,title'],
  ['t.csv', 'q,price (EUR)\na,free\nb,2'],
  ['t.yaml', 'tests:\n  - vars: { q: a }\n  - vars: { q: b }'],
])('reads every test of %s %j', async (name, content) => {
  expect(await promptsOf(await from(name, content))).toEqual(['a', 'b'])
})

test('special columns count in any letter case', async () => {
  const [testCase] = (await from('t.csv', 'q,__Description,__EXPECTED\na,first,contains:x')).cases
  expect([testCase.id, await passes(testCase, 'x!'), await passes(testCase, 'y')]).toEqual(['first', true, false])
})

test('a prompt may read two spellings, and a default assertion a column "expected"', async () => {
  const defaultTest = { assert: [{ type: 'equals', value: '{{expected}}' }] }
  const suite = await from('t.csv', 'Q,expected\na,x', { prompts: ['{{q}}{{Q}}'], defaultTest })
  expect([await promptsOf(suite), await passes(suite.cases[0], 'x')]).toEqual([['a'], true])
})

test('a variable that no test has is sent empty, as by promptfoo, and named', async () => {
  const files = { ...config({ tests: 'file://t.csv', prompts: ['{{q}}:{{text}}'] }), 't.csv': 'q,__expected\na,x' }
  const { suites, warnings } = await load(files)
  expect(await promptsOf(suites[0])).toEqual(['a:'])
  expect(warnings).toEqual([expect.stringContaining('no test has the variable "text"')])
})
