import { describe, expect, test } from 'vitest'
import { jsonl } from '../support/project.js'
import { config, fingerprintsOf, load, loadSuite, passes, problemOf, promptsOf } from './loading.js'

const from = (name, content, more = {}) => loadSuite({ cases: name, ...more }, { [name]: content })
const summary = async (suite) => ({
  ids: suite.cases.map(({ id }) => id),
  checks: suite.cases.map(({ checks }) => checks.map(({ definition }) => definition)),
  fingerprints: await fingerprintsOf(suite),
})

describe('a file as people save it', () => {
  const rows = [
    { id: '007', q: 'Größe, "XL"; bitte\nDanke', expected: 'no' },
    { id: '2', q: '1.10', expected: '2024-01-02' },
  ]
  const table = (s) => `id${s}q${s}expected\n007${s}"Größe, ""XL""; bitte\nDanke"${s}no\n2${s}1.10${s}2024-01-02\n`
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
  const csv = table(',')

  test.each([
    ['clean', 'c.csv', csv],
    ['with a byte-order mark and CRLF', 'c.csv', `\ufeff${csv.replaceAll('\n', '\r\n')}`],
    ['with semicolons', 'c.csv', table(';')],
    ['as UTF-16 with tabs', 'c.csv', utf16(table('\t'))],
    ['as big-endian UTF-16', 'c.tsv', utf16(table('\t')).swap16()],
    ['with sep=', 'c.CSV', `sep=;\n${table(';')}`],
    ['with a title and empty rows', 'c.csv', `Cases, March\n;;\n\n${table(';')};;\n\n`],
    ['with a note set apart', 'c.csv', `Saved,March,2026\n,,\n${csv}`],
    ['with a styled header', 'c.csv', csv.replace('id,q,expected', ' ID , Q,Expected ')],
    ['with spaces around cells', 'c.csv', csv.replace('2,1.10,', '2 , "1.10", ')],
    ['with a guard against Excel', 'c.csv', csv.replace('007', '="007"')],
    ['with its header repeated', 'c.csv', csv.replace('\n2,', '\nid,q,expected\n2,')],
    ['as JSON', 'c.json', JSON.stringify(rows, null, 2).replace('"1.10"', '1.10').replace('"2"', '2')],
    ['as a list in a .jsonl file', 'c.jsonl', JSON.stringify(rows)],
    ['as JSON under a key', 'c.json', { cases: rows }],
    ['as lines in a .json file', 'c.json', jsonl(rows)],
    ['as JSONL from PowerShell', 'c.jsonl', utf16(jsonl(rows).replaceAll('\n', '\r\n\r\n'))],
    [
      'as YAML',
      'c.yml',
      '- id: 007\n  q: |-\n    Größe, "XL"; bitte\n    Danke\n  expected: no\n---\nid: 2\nq: 1.10\nexpected: 2024-01-02\n',
    ],
  ])('reads the same %s', async (_, name, content) => {
    expect(await summary(await from(name, content))).toEqual(await summary(await from('c.jsonl', jsonl(rows))))
  })
})

test.each([
  ['c.csv', 'Title\nq,expected\n"a\nb",x\n\nc,x', [3, 6]],
  ['c.jsonl', '{"q":1,"expected":1}\n\n{"q":2,"expected":1}', [1, 3]],
  ['c.json', '[\n{"q":["{"],\n"expected":1},\n{"q":2,"expected":1}]', [2, 4]],
  ['c.yaml', '# note\n- q: 1\n  expected: 1\n- { q: 2, expected: 1 }', [2, 4]],
])('knows the lines of %s', async (file, content, lines) => {
  expect((await from(file, content)).cases.map(({ location }) => location)).toEqual(
    lines.map((line) => ({ file, line })),
  )
})

test.each([
  ['c.csv', 'q,expected\nok,x\nhello, world,x', 'c.csv:3: this row has 3 cells, but the header names 2 columns'],
  ['c.csv', 'q,expected\n"open,x\n"b",y', 'c.csv:2: a quote in this row is not closed'],
  ['c.csv', 'q,expected\nbroken\nrow,x', 'c.csv:2: this row has 1 cell'],
  ['c.csv', 'Title\na,1\nb,2\nq,expected\nr,3', 'c.csv:2: this looks like a case, but the header is on line 4'],
  ['c.csv', 'a, b, c;1\nd;\nq;expected\nr;3', 'c.csv:1: this looks like a case'],
  ['c.csv', 'a\nb\nq\nr', 'c.csv:1: this looks like a case'],
  ['c.csv', 'q,Q,expected\na,b,c', 'c.csv:1: two columns fill the field "q"'],
  ['c.csv', 'q,expected,expected.a\na,b,c', 'two columns fill the field "expected"'],
  ['c.csv', 'q,expected\na,{“a”: 1}', 'c.csv:2: the "expected" cell is not valid JSON'],
  ['c.csv', 'q,expected,holdout\na,b,maybe', 'c.csv:2: "holdout" must be true or false'],
  ['c.csv', 'q,expected\n', 'has no cases'],
  ['c.csv', 'q,n,expected\na,1,x\nTotal,1,', 'c.csv:3: this looks like a row of totals'],
  ['c.tsv', 'q\texpected.n\na\t1,250', 'c.tsv:2: "1,250" may have a thousands separator or a decimal mark'],
  ['c.jsonl', '{"q":{"q":"q"}}\n{"checks":[{"q":"}"}],"q":1,"checks":[]}', 'c.jsonl:2: the key "checks" is here twice'],
  ['c.json', '[{"q":1},\n{"q":1,\n"q" :2}]', 'c.json:3: the key "q" is here twice'],
  ['c.tsv', 'q\texpected.n\na\t12,5\nb\t3.400', 'c.tsv:3: "3.400" may have a thousands separator'],
  ['c.jsonl', '{"q":NaN}', 'Write null in place of NaN'],
  ['c.yaml', '- id: 1\n  q:\u00a0x\n  expected: x', 'no-break spaces'],
  ['c.csv', Buffer.from('q,expected\ncafé,x', 'latin1'), 'c.csv:2: this line is not UTF-8'],
  ['c.csv', Buffer.from('q,expected\na,x', 'utf16le'), 'UTF-16 with no byte-order mark'],
  ['c.xlsx', Buffer.from('PK\x03\x04'), 'a workbook'],
  ['c.txt', 'a', 'Save it as .jsonl'],
  ['c.jsonl', `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`, 'Git LFS pointer'],
  ['c.jsonl', '{"q":1}\n{"q":}', 'c.jsonl:2: this is not valid JSON'],
  ['c.jsonl', '{\n"q":1\n}\n{\n"q":2\n}', 'one whole record on each line'],
  ['c.jsonl', `{"q":${'['.repeat(20_000)}${']'.repeat(20_000)}}`, 'c.jsonl:1: this is nested deeper than the limit'],
  ['c.jsonl', '{}\n'.repeat(1_000_001), 'limit of 1,000,000 cases'],
  ['c.json', '[\n{"q":"one two three"},\n{"q":"one two three"},]', 'c.json:3: this is not valid JSON'],
  ['c.yaml', '- q: 1\n- just text', 'c.yaml:2: each entry must be a record'],
  ['c.jsonl', jsonl([{ id: 1 }, { id: 2 }, { id: '1' }]), 'c.jsonl:3: the id "1" is already used at c.jsonl:1'],
])('names the cause in %s %#', async (name, content, message) => {
  expect(await problemOf(from(name, content))).toContain(message)
})

test.each(['text,why?\nhello,en\nhalo,ms', 'text,language\nhello,en\nhalo,id'])(
  'a row of plain words is not taken for the header of %j',
  async (text) => {
    const variants = { v: { target: { command: 'cat', 'depends-on': ['c.csv'] } } }
    const { cases } = await from('c.csv', text, { variants, checks: ['json'] })
    expect(cases.map(({ fields }) => fields.text)).toEqual(['hello', 'halo'])
  },
)

test('nor is a sentence under a header of one column', async () => {
  const variants = { v: { target: { command: 'cat', 'depends-on': ['c.csv'] } } }
  const { cases } = await from('c.csv', 'text\nred; green\nblue; grey', { variants, checks: ['json'] })
  expect(cases.map(({ fields }) => fields.text)).toEqual(['red; green', 'blue; grey'])
})

test('numbers reach a prompt as typed, and code as numbers', async () => {
  const row = '{"id":12345678901234567891,"q":1.10,"n":1e3,"o":{"p":2.50},"expected":"x"}'
  const suite = await from('c.jsonl', row, { variants: { v: { user: '{{ id }} {{ q }} {{ n }} {{ o.p }} {{ o }}' } } })
  expect(await promptsOf(suite)).toEqual(['12345678901234567891 1.10 1e3 2.50 {"p":2.5}'])
  expect(suite.cases[0].fields).toMatchObject({ id: '12345678901234567891', q: 1.1, n: 1000 })
})

test('text checks and expected keep a number as typed', async () => {
  const text =
    '- { q: 1.10, expected: 1.10, checks: [{ contains: 1.10, weight: 0.50 }, { equals: "{{ q }}" }] }\n- { q: x, expected: { price: 1.10 } }'
  const [version, price] = (await from('c.yaml', text)).cases
  expect(version.checks.map(({ definition }) => definition)).toEqual([
    'contains: 1.10 (weight: 0.5)',
    'equals: 1.10',
    'expected: 1.1',
  ])
  expect([await passes(price, '{"price":1.1}'), await passes(price, '{"price":1.2}')]).toEqual([true, false])
})

test('expected.field columns match numbers, text and null', async () => {
  const { cases } = await from(
    'c.csv',
    'q;Expected.Total;expected.code;expected.order;expected.paid\na;12,50;007;;TRUE',
  )
  const answer = (change) => JSON.stringify({ total: 12.5, code: '007', order: null, paid: true, ...change })
  expect(await passes(cases[0], answer())).toBe(true)
  for (const change of [{ total: 12 }, { code: 7 }, { order: 'A-1' }, { paid: false }]) {
    expect(await passes(cases[0], answer(change))).toBe(false)
  }
})

test.each([
  [',', '"1,250.5"', 1250.5],
  [',', '"1,250"', 1250],
  [';', '1,250', 1.25],
  [';', '1.250,5', 1250.5],
  ['\t', '1\u00a0250,5', 1250.5],
])('between %j, the expected cell %s is %d', async (separator, cell, n) => {
  const { cases } = await from('c.csv', `q${separator}expected.n\na${separator}${cell}`)
  expect(cases[0].fields.expected).toEqual({ n })
})

test('cells hold JSON, tags and checks', async () => {
  const text = 'q,order,expected,tags,checks,holdout\n[1] hi,"{ ""id"": 5 }",{"a":""},"a, b",contains: a,yes'
  const suite = await from('c.csv', text, { variants: { v: { user: '{{ q }} {{ order.id }} {{ order }}' } } })
  expect(await promptsOf(suite)).toEqual(['[1] hi 5 { "id": 5 }'])
  expect(suite.cases[0]).toMatchObject({
    tags: ['a', 'b'],
    holdout: true,
    checks: [{ definition: 'contains: a' }, { definition: 'expected: {"a":""}' }],
  })
})

test('gathers globs, folders and inline cases, each file once', async () => {
  const row = (id) => jsonl([{ id, q: id, expected: 'x' }])
  const files = {
    'e/a.jsonl': row('a'),
    'e/b.jsonl': row('b'),
    'e/old.jsonl': row('old'),
    'e/README.md': '',
    'doc.txt': 'text\r\n',
  }
  const suite = await loadSuite(
    { cases: ['e/b.*', { q: { file: 'doc.txt' }, expected: 'x' }, 'e', '!e/old.jsonl'] },
    files,
  )
  expect(await promptsOf(suite)).toEqual(['b', 'text', 'a'])
})

test('a derived id is readable, and depends only on what the templates read', async () => {
  const ids = async (cases) => (await loadSuite({ cases, checks: ['json'] })).cases.map(({ id }) => id)
  const q = 'Where is my money? I sent it back weeks ago.'
  const [id, other, twin, hidden] = await ids([
    { q },
    { q: `${q}!` },
    { q, note: 1 },
    { q: 'secret words', holdout: true },
  ])
  expect(id).toMatch(/^where-is-my-money-i-sent-\w{8}$/)
  expect(other).not.toBe(id)
  expect(twin).toBe(`${id}-2`)
  expect(hidden).toMatch(/^case-\w{8}$/)
  expect(
    await ids([
      { q: `${q}!`, tags: ['new'] },
      { q, expected: 'y' },
    ]),
  ).toEqual([other, id])
})

test.each([1, 3000])(
  'warns of inputs that the prompt holds, among %i other cases, and names no holdout case',
  async (others) => {
    const system = `${'Filler. '.repeat(1000)}Example: my parcel never came. Example: the lid was cracked. Labels: refund.`
    const cases = [
      { id: 'parcel', q: 'my parcel never came' },
      { id: 'lid', q: 'the lid was cracked', holdout: true },
      { q: 'refund' },
      ...Array.from({ length: others }, (_, n) => ({ q: `my parcel never came to number ${n}` })),
    ]
    const { warnings } = await load({
      'promptgate.yaml': config({ variants: { v: { system, user: '{{ q }}' } }, cases, checks: ['json'] }),
    })
    expect(warnings).toEqual([expect.stringMatching(/2 cases.*: "parcel" \(in promptgate.yaml:1\), 1 holdout case\./)])
  },
)
