import { expect, test } from 'vitest'
import { resultsReader } from '../../src/config/results/read-results.js'

const read = (text, settings = {}, file = 'results') => resultsReader(settings)(Buffer.from(text), file)
const statuses = async (...args: Parameters<typeof read>) =>
  Object.fromEntries((await read(...args)).map(({ id, status }) => [id, status]))

test.each([
  ['lines', '{"id":"a","passed":true}\r\n\r\n{"id":"b","passed":false,"error":null}\r\n', {}],
  ['a list with a byte-order mark', '\ufeff[{"id":"a","passed":"PASS"},\n{"id":"b","passed":0}]', {}],
  ['scores beside a NaN of Python', '{"mean": NaN, "cases": [{"id":"a","score":0.5},{"id":"b","score":0.49}]}', {}],
  ['shares', '[{"id":"a","score":"3/4"},{"id":"b","score":"40%"}]', {}],
  ['a decimal comma', '[{"id":"a","score":"0,75"},{"id":"b","score":"0,25"}]', {}],
  ['another scale', '[{"id":"a","score":4},{"id":"b","score":3}]', { 'max-score': 5, 'pass-mark': 4 }],
  [
    'rows by id',
    '{"run":{"a":{"grade":{"ok":true}},"b":{"grade":{"ok":false}}}}',
    { rows: '$.run', passed: 'grade.ok' },
  ],
  ['a printed table', 'Results\n| a | ✅ |\n| b | ❌ |\n', { pattern: '^\\| (?P<id>\\w+) \\| (?<passed>\\S+)' }],
])('%s', async (_, text, settings) => {
  expect(await statuses(text, settings)).toEqual({ a: 'passed', b: 'failed' })
})

test('a table, with an id of several fields', async () => {
  const table = 'name,model,ok\na,small,True\na,large,False\n'
  expect(await statuses(table, { id: ['name', 'model'], passed: 'ok' }, 'out.csv')).toEqual({
    'a / small': 'passed',
    'a / large': 'failed',
  })
})

test('JUnit XML tells a failed assertion from an exception', async () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="s">
    <testcase name="passes"/><testcase name="passes"/>
    <testcase name="fails"><failure message="AssertionError: \x1b[31mno\x1b[0m"/></testcase>
    <testcase name="throws"><failure message="openai.APIConnectionError: Connection error."/></testcase>
    <testcase name="has no fixture"><error>boom</error></testcase>
    <testcase name="is skipped"><skipped/></testcase>
    <testcase name="is known to fail"><skipped type="pytest.xfail"/></testcase>
  </testsuite></testsuites>`
  expect(await statuses(xml)).toEqual({
    's::passes': 'passed',
    's::passes #2': 'passed',
    's::fails': 'failed',
    's::throws': 'error',
    's::has no fixture': 'error',
    's::is skipped': 'skipped',
    's::is known to fail': 'failed',
  })
})

test('a row with an error, or with an empty result, is no pass', async () => {
  const rows = '[{"id":"a","passed":true,"error":"Timeout"},{"id":"b","passed":null},{"id":"c","score":NaN}]'
  expect(await statuses(rows)).toEqual({ a: 'error', b: 'error', c: 'error' })
})

test.each([
  ['{"id":"a","passed":true}\n{"id":"b","pas', /^results:2: this is not valid JSON/],
  ['<testsuite><testcase name="a"/>', /^results: this is not whole JUnit XML/],
  ['{"passed": 9, "total": 10}', /no list with a row for each case/],
  ['[{"name":"a","passed":true}]', /no "id".*It has: name, passed/],
  ['[{"id":"a","ok":true}]', /no "passed" or "score"/],
  ['[{"id":"a","passed":"mostly"}]', /"passed" of "a" is "mostly"/],
  ['[{"id":"a","score":4}]', /from 0 to 1.*max-score/],
  ['{"id":"a","passed":true}\n{"id":"a","passed":false}', /^results:2: two rows have the id "a"/],
])('%s is refused', (text, message) => expect(read(text)).rejects.toThrow(message))
