import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Sources } from '../../src/config/sources/sources.js'
import { Templates } from '../../src/config/templates/templates.js'
import { filesOf, loadSuite, passes, problemOf, promptsOf, requestsOf } from './loading.js'

const suiteWith = (user, fields = {}, files = {}, more = {}) =>
  loadSuite({ variants: { v: { user } }, cases: [{ id: 'c', expected: 'x', ...fields }], ...more }, files)
const render = async (...args) => (await promptsOf(await suiteWith(...args)))[0]

test.each([
  ['{{ b }}', { a: 'x', b: '{{a}} {% if %}' }, '{{a}} {% if %}'],
  ['{{ b | trim }}', { a: 'x', b: '{{a}}' }, '{{a}}'],
  ['{"a":{"b":1}} {{q}}\n---\nmore', { q: 'x' }, '{"a":{"b":1}} x\n---\nmore'],
  ['{% raw %}{{ q }}{% endraw %}{# {{ gone }} #}', {}, '{{ q }}'],
  ['{{ q }}', { q: ['a', 'b'] }, '["a","b"]'],
  [
    '{% if true %}{{ n }} {{ b }} {{ f }} {{ big }}{% endif %}',
    { n: null, b: true, f: 1.5, big: 9007199254740991 },
    'null true 1.5 9007199254740991',
  ],
  ['{% for o in list %}{{ o }}{% endfor %}', { list: [{ z: null, a: [1] }] }, '{"z":null,"a":[1]}'],
  [
    '{{ o | tojson }} {{ o | tojson(indent=1) }}',
    { o: { z: "<'>", a: 1 } },
    `{"z":"<'>","a":1} {\n "z": "<'>",\n "a": 1\n}`,
  ],
  ['{{ x | default("none") }}{% if y is defined and y.z %}!{% endif %}{{ o.k | default(1) }}', { o: {} }, 'none1'],
  ['{% if kind == "a" %}{{ only_a }}{% else %}b{% endif %}{{ "!" if kind == "a" }}', { kind: 'b' }, 'b'],
  [
    '{% if age > 18 %}adult{% else %}child{% endif %} {{ price * 2 }} {{ price }}',
    { age: '9', price: '1.10' },
    'child 2.2 1.10',
  ],
  ['a\n  {{- q -}}\n b {{ q.upper() }} {{ {"k": {"j": q}}.k.j }}', { q: 'x' }, 'axb X x'],
  ['{% for k, v in o.items() %}{{ loop.index }}{{ k }}={{ v }}{% endfor %}', { o: { a: 1 } }, '1a=1'],
  [
    '{% macro tag(t, end="!") %}<{{ t }}{{ end }}>{% endmacro %}{% set y = q ~ "y" %}{% with z = y %}{{ tag(z) }}{% endwith %}',
    { q: 'x' },
    '<xy!>',
  ],
  [
    '{% set ns = namespace(n=0) %}{% for i in range(k) %}{% set ns.n = ns.n + i %}{% endfor %}{{ ns.n }}{{ list[1:] | join }}',
    { k: 4, list: ['a', 'b'] },
    '6b',
  ],
  ['{{ context | upper }}{% filter upper %}{{ context }}{% endfilter %}', { context: 'c' }, 'CC'],
])('renders %s', async (template, fields, expected) => {
  expect(await render(template, fields)).toBe(expected)
})

test('escapes nothing, and follows nested includes', async () => {
  const files = {
    'p/main.html':
      '{% include "p/outer.json" %}|{% include "gone.md" ignore missing %}{% import "p/m.j2" as m %}{{ m.hi(q) }}\n',
    'p/outer.json': '[{% include "inner.xml" %}]\r\n',
    'p/inner.xml': '{{ q }}',
    'p/m.j2': '{% macro hi(x) %}hi {{ x }}{% endmacro %}',
  }
  const suite = await suiteWith({ file: 'p/main.html' }, { q: '<a & "b">', note: 'unread' }, files)
  expect(await promptsOf(suite)).toEqual(['[<a & "b">]|hi <a & "b">'])
  expect(suite.cases[0].input).toEqual({ q: '<a & "b">' })
  expect(suite.variants[0].parts.map(({ label }) => label)).toEqual(['user', 'p/outer.json', 'p/m.j2', 'p/inner.xml'])
})

test.each([
  '{{ order }}',
  '{{ order | upper }}',
  '{{ "#" ~ order }}',
  '{% if order == 1 %}{% endif %}',
  '{% for o in order %}{% endfor %}',
])('names the case, the field and the template for %s', async (template) => {
  const files = {
    'prompts/support.md': template,
    'evals/refunds.jsonl': '\n{"id":"late-return","order_id":1,"expected":"x"}',
  }
  const suite = loadSuite(
    { variants: { v: { user: { file: 'prompts/support.md' } } }, cases: 'evals/refunds.jsonl' },
    files,
  )
  expect(await problemOf(suite)).toBe(
    'evals/refunds.jsonl:2: case "late-return" has no field "order", which prompts/support.md uses. Did you mean "order_id"?',
  )
})

test.each([
  ['ok\n{% if q %}', /^p\.md:2: the template has a syntax error.*raw/],
  ['{% if false %}{{ q | uper }}{% endif %}', /^p\.md: .*filter "uper"/],
  ['{{ o.nmae }}', /no field "o.nmae".*Did you mean "name"/],
  ['{{ o.constructor }}', /no field "o.constructor"/],
  ['{% for i in [o] %}{{ i.nope | upper }}{% endfor %}', /no field "i.nope"/],
  ['{% for x in [1] %}\n{{ q\n| upper }}\n{{ 1 + [] }}{% endfor %}', /^p\.md:4: for case "c"/],
  ['{{ o["nmae"] | upper }}', /a field that is not there/],
  ['{{ 1 < 2 < 3 }}', /"a < b and b < c"/],
  ['{% include q %}', /needs a path in quotes/],
  ['{% include "gone.md" %}', /^p\.md: there is no file gone.md/],
  ['{% include "p.md" %}', /includes itself/],
  ['{% include "bad.md" %}', /^p\.md:1: for case "c".*the included bad.md fails/],
  ['{% for i in range(9999) %}{% for j in range(9999) %}{% endfor %}{% endfor %}', /limit of 2 million steps/],
  ['{{ q * 2000000000 }}', /limit of 512 MiB/],
  ['{{ q * 33000000 }}', /limit of 32 million characters/],
])('refuses %s', async (template, message) => {
  const files = { 'p.md': template, 'bad.md': '\n{{ 1 + [] }}' }
  expect(await problemOf(suiteWith({ file: 'p.md' }, { q: 'x', o: { name: 'n' } }, files))).toMatch(message)
})

test('shared variables are part of the prompt, and a case may replace one', async () => {
  const cases = [
    { id: 'a', expected: 'x' },
    { id: 'b', tone: 'curt', expected: 'x' },
    { id: 'c', expected: 'x' },
  ]
  const vars = { tone: 'kind', policy: { file: 'policy.md' }, shots: { file: 'shots.yaml' }, unused: 1 }
  const variants = { plain: { user: '{{ tone }} {{ policy }}' }, full: { user: '{{ tone | upper }} {{ shots[0].q }}' } }
  const suite = await loadSuite({ vars, variants, cases }, { 'policy.md': '{{ p }}\n', 'shots.yaml': '- q: 007' })
  expect(await promptsOf(suite)).toEqual([
    'kind {{ p }}',
    'curt {{ p }}',
    'kind {{ p }}',
    'KIND 007',
    'CURT 007',
    'KIND 007',
  ])
  expect(suite.variants[0].parts.slice(1)).toMatchObject([
    { label: 'vars.tone' },
    { label: 'vars.policy', location: { file: 'policy.md' } },
  ])
  expect(await render('{{ a }}', {}, { 'vars.json': { a: 'b' } }, { vars: { file: 'vars.json' } })).toBe('b')
})

test("renders checks for each case, and finds a check's missing field at load", async () => {
  const checks = [{ contains: '{{ city | upper }}{{ mark }}' }]
  const suite = await suiteWith('x', { city: 'Oslo', expected: undefined }, {}, { checks, vars: { mark: '!' } })
  expect([await passes(suite.cases[0], 'OSLO!'), await passes(suite.cases[0], 'Oslo!')]).toEqual([true, false])
  await expect(suiteWith('x', {}, {}, { checks })).rejects.toThrow(
    'case "c" has no field "city", which promptgate.yaml:1 uses',
  )
})

const testCase = (fields) => ({ id: 'c', fields, location: { file: 'cases' } })
const location = { file: 'config', line: 1 }

test('a plain template gives what the engine would', async () => {
  const templates = new Templates({ sources: new Sources(filesOf({}), '.') })
  await templates.startEngine()
  const piece = fc.constantFrom('{{ a }}', '{{o.b}}', '{{ o }}', '{', '}', '}}', '%}', ' ', '\n', 'é', '#', '"')
  const value = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.integer(),
    fc.boolean(),
    fc.constant(null),
    fc.constant([0.5, { z: 1, a: null }]),
  )
  fc.assert(
    fc.property(fc.array(piece), value, value, (pieces, a, b) => {
      const outcome = (text) => {
        try {
          return templates.compile({ text, location }).render({ testCase: testCase({ a, o: { b } }) })
        } catch {
          return 'refused'
        }
      }
      expect(outcome(pieces.join(''))).toBe(outcome(`{# engine #}${pieces.join('')}`))
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('renders the texts of a tool call, each on its own', async () => {
  const messages = [
    { role: 'assistant', 'tool-calls': [{ id: 'c{{ n }}', name: 'find', arguments: { q: '{{ q }}', max: 5 } }] },
    { assistant: { file: 'a.md' }, 'tool-calls': [{ name: 'find', arguments: { q: ['{{ q | upper }}'] } }] },
    { role: 'tool', 'tool-call-id': 'c{{ n }}', content: 'none' },
    { history: 'turns' },
  ]
  const turns = [{ role: 'assistant', 'tool-calls': [{ name: 'find', arguments: { q: '{{ q }}' } }] }]
  const cases = [{ id: 'c', expected: 'x', n: 1, q: 'a "b"', turns }]
  const suite = await loadSuite({ variants: { v: { messages } }, cases }, { 'a.md': '{{ q | lower }}' })
  const [{ messages: sent }] = await requestsOf(suite)
  expect(sent.map(({ toolCalls, toolCallId }) => toolCalls?.[0] ?? toolCallId)).toEqual([
    { id: 'c1', name: 'find', arguments: { q: 'a "b"', max: 5 } },
    { name: 'find', arguments: { q: ['A "B"'] } },
    'c1',
    { name: 'find', arguments: { q: '{{ q }}' } },
  ])
  expect(Object.keys(suite.cases[0].input).sort()).toEqual(['n', 'q', 'turns'])
})

test('keeps the order of shared mappings, and of those that an earlier case did not make', async () => {
  const user = '{% for k in shared %}{{ k }}{% endfor %} {{ ({"z": 1, "a": 2} if up else {"a": 1, "z": 2}) | join }}'
  const cases = [true, false].map((up) => ({ up, expected: 'x' }))
  const suite = await loadSuite({ vars: { shared: { y: 1, b: 2 } }, variants: { v: { user } }, cases })
  expect(await promptsOf(suite)).toEqual(['yb za', 'yb az'])
})

test.each([
  ['{{ 1 / n }}', { n: 0 }, 'it divides by zero. Test the divisor'],
  ['{{ "a" ~ rows[0].gone }}', { rows: [{}] }, 'Test for it with "is defined"'],
  ['{% autoescape true %}{% endautoescape %}', {}, 'write {{ value | e }}'],
  ['{% for n in t recursive %}{% set p = p ~ n %}{% endfor %}', { t: [], p: '' }, 'Set another name'],
  ['{{ a | join }}{{ b | join }}', { a: { x: 1, y: 2 }, b: { y: 2, x: 1 } }, 'Write them as lists of pairs'],
])('%s would not be sent as written, and is refused with a remedy', async (user, fields, remedy) => {
  expect(await problemOf(suiteWith(user, fields))).toContain(remedy)
})
