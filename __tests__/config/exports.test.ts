import { describe, expect, test } from 'vitest'
import { jsonl } from '../support/project.js'
import { askedBy, config, load, loadSuite, passes, problemOf, promptsOf } from './loading.js'

const from = (name, content, user = '{{ q }}', checks = ['json']) =>
  loadSuite({ cases: name, variants: { v: { user } }, checks }, { [name]: content })
const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`

describe('a cell that Python wrote', () => {
  test.each([
    ["['a', 'b']", ['a', 'b']],
    [`["can't", 'say "no"', 'it\\'s "so"']`, ["can't", 'say "no"', 'it\'s "so"']],
    [String.raw`['a\nb', 'C:\\new', '\xa0\u200b\U000e0001']`, ['a\nb', 'C:\\new', '\xa0\u200b\u{e0001}']],
    [
      "{'vip': True, 'note': None, 1: (2.5, nan), 'one': ('x',)}",
      { vip: true, note: null, 1: [2.5, null], one: ['x'] },
    ],
    ["{'a', 'b'}", ['a', 'b']],
    ['{1, 2}', [1, 2]],
    ["{'tags': {'x'}, 'none': set(), 'more': {}}", { tags: ['x'], none: [], more: {} }],
    [
      "[datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3, 4), Timestamp('2024-01-02 00:00:00'), Decimal('1.50')]",
      ['2024-01-02', '2024-01-02 03:04:00', '2024-01-02 00:00:00', '1.50'],
    ],
    ["('a', 'True')", ['a', 'True']],
    ["['a' 'b'\n 'c']", ['a', 'b', 'c']],
    [
      '[[ 1. -2.]\n [ 3.  4.]]',
      [
        [1, -2],
        [3, 4],
      ],
    ],
    ["{'text': array(['a'], dtype=object), 'p': np.float64(0.5)}", { text: ['a'], p: 0.5 }],
  ])('%s is data, and prints as typed', async (cell, data) => {
    const suite = await from('c.csv', `q\n${quoted(cell)}`)
    expect(suite.cases[0].fields.q).toEqual(data)
    expect(await promptsOf(suite)).toEqual([cell])
  })

  test.each([
    '[urgent]',
    '{"a": 1 "b": 2,}',
    '[1] [2]',
    '{name}',
    '{1}',
    '(1, 2)',
    "['a'] is a list",
    '[2024-01-02 10:00]',
    "['a'))",
    '[1 - 2]',
    '[555 0100]',
  ])('%s stays text', async (cell) => expect((await from('c.csv', `q\n${quoted(cell)}`)).cases[0].fields.q).toBe(cell))

  test('serves loops, tags and expected', async () => {
    const text = `,q,tags,expected\n0,"['a', 'b']","['eu', 'vip']",{'paid': True}\n1,[],[],[1 2]`
    const suite = await from('c.csv', text, 'Items:{% for item in q %} <{{ item }}>{% endfor %}', [])
    expect(await promptsOf(suite)).toEqual(['Items: <a> <b>', 'Items:'])
    const [first, second] = suite.cases
    expect(first.tags).toEqual(['eu', 'vip'])
    expect([await passes(first, '{"paid":true}'), await passes(first, '{"paid":false}')]).toEqual([true, false])
    expect([await passes(first, "{'paid': True}"), await passes(first, "{'paid': False}")]).toEqual([true, false])
    expect(await passes(second, '[1 2]')).toBe(true)
  })
})

describe('YAML without quotes', () => {
  test.each([
    ['q: order #4711, please', 'YAML drops this line from " #" on. Put the text in quotes'],
    ['q: what a game #win', 'YAML drops this line'],
    ['q: #general', 'YAML drops this line'],
    ['q: [a, b] # fine\n  checks: contains #1', 'YAML drops this line', 3],
    ['q: { text: order 4711, please }', 'between "{" and "}", YAML ends a text at a comma. Put the text in quotes'],
  ])('refuses %j', async (line, message, at = 2) => {
    expect(await problemOf(from('c.yaml', `- id: a\n  ${line}\n`))).toContain(`c.yaml:${at}: ${message}`)
  })

  test.each([
    ['"order #4711" #note', 'order #4711'],
    ['order#4711 in C#', 'order#4711 in C#'],
    ['two words # note', 'two words'],
    ['two words   #note', 'two words'],
    ['refund #note', 'refund'],
    ['5 #6', 5],
    ['#note\n    - a', ['a']],
    ['|-\n    order #4711, please', 'order #4711, please'],
    ['{ a: 1, b: , "c": }', { a: 1, b: null, c: null }],
  ])('reads %j', async (written, value) => {
    expect((await from('c.yaml', `- q: ${written}\n`)).cases[0].fields.q).toEqual(value)
  })

  test('is refused in the config and in a cell of checks too', async () => {
    const text = 'suites:\n  s:\n    cases:\n      - q: order #4711'
    expect(await problemOf(load({ 'promptgate.yaml': text }))).toContain('promptgate.yaml:4: YAML drops')
    expect(await problemOf(from('c.csv', 'q,checks\na,contains: order #4711'))).toContain(
      'c.csv:2: in the "checks" cell, YAML drops',
    )
  })
})

test.each([
  ['q,price,weight\n,$,(kg)\na,1.50,2\nb,,3\nc,2,4', 'c.csv:2: this looks like a row of units'],
  [',q,price,note\n0,a,$1,x\n,Total,$1,', 'c.csv:3: this looks like a row of totals'],
])('refuses the table %j', async (text, message) => {
  expect(await problemOf(from('c.csv', text))).toContain(message)
})

test('a first case with an empty cell is no row of units', async () => {
  expect(await promptsOf(await from('c.csv', 'q,n,note\na,many,\nb,1,x\nc,2,y'))).toEqual(['a', 'b', 'c'])
})

describe('recorded answers in a table', () => {
  const recorded = (text) => loadSuite({ model: undefined, variants: { v: { recorded: 'a.csv' } } }, { 'a.csv': text })
  const answerIn = async (text) => {
    const { variants, cases } = await recorded(text)
    return (await askedBy(variants[0], cases[0]))[0].answer
  }

  test.each([
    ['id,output,cost,latency_ms\nc,x,$0.25,"1,250 ms"', 0.25],
    ['id;output;cost;latency_ms\nc;x;0,25;1.250,0', 0.25],
    ['id,output,cost,latency_ms\nc,x,n/a,1250', undefined],
  ])('have the numbers of %j', async (text, cost) => {
    expect(await answerIn(text)).toMatchObject({ cost, latencyMs: 1250 })
  })

  test('name a number in another unit', async () => {
    expect(await problemOf(recorded('id,output,latency_ms\nc,x,1.2 s'))).toContain('a.csv:2: "1.2 s" is not a number')
  })

  test.each(["{'a': 1.0}", '{"a": 1.0}'])('keep the answer %s as typed', async (text) => {
    expect((await answerIn(`id,output\nc,${quoted(text)}`)).text).toBe(text)
  })
})

describe('the exports of other tools', () => {
  const [input, output] = [{ question: 'Capital of Peru?' }, { answer: 'Lima' }]
  const item = { id: 'a', status: 'ACTIVE', input, expectedOutput: 'Lima', sourceTraceId: null }
  const langfuse = { data: [item, { ...item, id: 'b', status: 'ARCHIVED' }], meta: { page: 1 } }
  const chat = [{ role: 'user', content: input.question }]

  test.each([
    ['LangSmith', 'c.jsonl', jsonl([{ inputs: input, outputs: output }]), 'inputs.question', 'outputs.answer'],
    ['Langfuse', 'c.json', langfuse, 'input.question', 'expectedOutput'],
    [
      'Phoenix',
      'c.csv',
      'example_id,input_question,output_answer\nRGF0,Capital of Peru?,Lima',
      'input_question',
      'output_answer',
    ],
    ['OpenAI Evals', 'c.jsonl', jsonl([{ input: chat, ideal: 'Lima' }]), 'input[0].content', 'ideal'],
    [
      "OpenAI's Evals API",
      'c.jsonl',
      jsonl([{ item: { ...input, correct_label: 'Lima' } }]),
      'item.question',
      'item.correct_label',
    ],
  ])('%s: the right answer is checked, or named', async (_, name, content, question, answer) => {
    const suite = await from(name, content, `{{ ${question} }}`, [{ equals: `{{ ${answer} }}` }])
    expect(await promptsOf(suite)).toEqual(['Capital of Peru?'])
    expect([await passes(suite.cases[0], 'Lima'), await passes(suite.cases[0], 'Quito')]).toEqual([true, false])
    expect(
      await problemOf(from(name, content, `{{ ${question} }}`, [{ 'not-contains': 'output_answer, outputs' }])),
    ).toContain(`no template or check reads the field "${answer.replace('.answer', '')}"`)
  })

  test('Braintrust', async () => {
    const events = [{ id: 'a', _xact_id: '1', input, output: 'Quito', expected: 'Lima', tags: null }]
    const suite = await from('c.json', { events, cursor: 'x' }, '{{ input.question }}', [])
    expect(await promptsOf(suite)).toEqual(['Capital of Peru?'])
    expect([await passes(suite.cases[0], 'Lima'), await passes(suite.cases[0], 'Quito')]).toEqual([true, false])
  })

  test('a reference that is null everywhere need not be read', async () => {
    expect(await promptsOf(await from('c.json', [{ q: 'a', expectedOutput: null }]))).toEqual(['a'])
  })

  test.each([
    [[{ q: 'a', expected: null }], '"expected" is empty'],
    [{ q: { 0: 'a', 1: 'b' }, expected: { 0: 'x', 1: 'y' } }, 'this holds columns'],
    [{ q: ['a', 'b'], expected: ['x', 'y'] }, 'this holds columns'],
  ])('refuses %j', async (content, message) => {
    expect(await problemOf(from('c.json', content))).toContain(message)
  })
})

describe('what reads two ways is named in a warning', () => {
  const loaded = (name, content) =>
    load({ 'promptgate.yaml': config({ cases: name, checks: ['json'] }), [name]: content })

  test.each([
    ['c.csv', 'apple\nq\npear', ['pear'], 'c.csv:1: this row is above the header'],
    ['c.csv', 'q\napple\nq\npear', ['apple', 'pear'], 'c.csv:3: this row equals the header'],
    ['c.csv', `q\n${quoted('{"a":1,"a":2}')}`, ['{"a":1,"a":2}'], 'c.csv:2: a "q" cell has a key twice'],
    ['c.csv', 'q\n[Doc(id=1)]', ['[Doc(id=1)]'], 'c.csv:2: a "q" cell looks like Python data'],
    ['c.csv', 'q,checks\na,contains: fix #bug', ['a'], 'c.csv:2: YAML drops the line'],
    ['c.yaml', '- q: fix #bug\n- q: order # 4711', ['fix', 'order'], 'c.yaml:1, c.yaml:2: YAML drops the line'],
    ['c.yaml', '- q: where is order # A-12?', ['where is order'], 'c.yaml:1: YAML drops the line'],
  ])('%s: %j', async (name, content, prompts, warning) => {
    const { suites, warnings } = await loaded(name, content)
    expect(await promptsOf(suites[0])).toEqual(prompts)
    expect(warnings).toEqual([expect.stringContaining(warning)])
  })

  test.each([
    ['c.csv', 'Title\n\nq\napple'],
    ['c.csv', 'sep=;\nq\napple'],
    ['c.csv', 'Title\nq,note\napple,a\nq,note\n[urgent],b'],
    [
      'c.yaml',
      '- q: refund # tricky\n- q: fix  #bug\n- q: a # 2 of these\n- q: b\n  on: true #why\n  doc: a/b.md #old',
    ],
  ])('but not %s: %j', async (name, content) => expect((await loaded(name, content)).warnings).toEqual([]))
})

test.each(['{"a":1,"a":2}', "{'a': 1, 'a': 2}"])('an expected cell %s is refused', async (cell) => {
  expect(await problemOf(from('c.csv', `q,expected\nx,${quoted(cell)}`))).toContain(
    'c.csv:2: the "expected" cell has the key "a" twice',
  )
})

test.each([
  { input: 'a', output_format: 'json' },
  { input_text: 'a', output_language: 'de' },
])('%j holds no right answer', async (row) => {
  expect(await promptsOf(await from('c.json', [row], `{{ ${Object.keys(row)[0]} }}`))).toEqual(['a'])
})

test.each([
  [',error', ''],
  ['n/a,', 'n/a'],
])('a first case %j above figures is no row of units', async (row, first) => {
  expect(await promptsOf(await from('c.csv', `q,expected\n${row}\n1,2\n2,4`, 'Q{{ q }}'))).toEqual([
    `Q${first}`,
    'Q1',
    'Q2',
  ])
})
