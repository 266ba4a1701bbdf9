import { expect, test } from 'vitest'
import { evaluate } from '../../support/in-process.js'
import { modelServer } from '../../support/model-server.js'
import { temporaryFolder } from '../../support/project.js'
import { passes, problemOf, promptsOf, requestsOf } from '../loading.js'
import { CONFIG, config, load } from './loading.js'

const KEY = 'sk-test-0123456789abcdef'

test('names everything that is unsupported, with its line, before any call', async () => {
  const server = await modelServer(() => 'yes')
  const lines = [
    'prompts: ["{{q}}"]',
    'nunjucksFilters: { loud: loud.js }',
    'providers:',
    '  - id: openai:m',
    '    config:',
    '      mcp: { enabled: true }',
    '  - vertex:gemini',
    'tests: [file://tests.yaml, file://tests.csv]',
  ]
  const folder = temporaryFolder({
    [CONFIG]: lines.join('\n'),
    'tests.yaml': '- vars: { q: a }\n  assert:\n    - type: contains\n      value: a\n    - type: rouge-n\n',
    'tests.csv': 'q,__expected\na,a\nb,moderation\n',
  })
  const { code, stderr } = await evaluate(folder, ['run'], server.env)
  expect(code).toBe(2)
  expect(server.requests).toEqual([])
  for (const part of [
    `${CONFIG}:2: "nunjucksFilters"`,
    `${CONFIG}:6: "mcp"`,
    `${CONFIG}:7: The provider "vertex:gemini"`,
    'tests.yaml:5: The assertion "rouge-n"',
    'tests.csv:3: The assertion "moderation"',
  ]) {
    expect(stderr).toContain(part)
  }
})

const asserting = (assertion, more) => ({ tests: [{ vars: { q: 'a' }, assert: [assertion], ...more }] })

test.each([
  [{ redteam: {}, tests: [] }, '"redteam" is not supported'],
  [{ redteam: {}, tests: [{ vars: { q: '{{ 1 }}' } }] }, '"redteam" beside variables'],
  [asserting({ type: 'javascript', value: 'output.includes(' }), 'not valid JavaScript'],
  [asserting({ type: 'is-json', transform: 'output.trim(' }), 'not valid JavaScript'],
  [{ providers: [] }, 'no "providers"'],
  [{ providers: [{ id: 'ollama:m', config: { num_ctx: 9 } }] }, '"num_ctx" for ollama'],
  [{ providers: [{ id: 'openai:m', config: { temperature: '{{t}}' } }] }, "A test's variable"],
  [{ providers: ['openai:{{ env.UNSET }}'] }, 'UNSET, which is not set'],
  [{ providers: ['file://absent.js'] }, 'absent.js does not exist'],
  [{ prompts: ['absent.txt'] }, 'no file absent.txt'],
  [{ prompts: ['{% for turn in _conversation %}x{% endfor %}'] }, '"_conversation" is not supported'],
  [{ prompts: ['{{ q | shout }}'] }, 'filter "shout"'],
  [{ prompts: ['[{"role": "user", "content": {{q}} }]'] }, 'not valid JSON once its variables are in'],
  [{ tests: 'file://none/*.yaml' }, 'no file matches'],
  [{ tests: 'huggingface://datasets/a/b' }, 'another service'],
  [{ tests: [{ prompts: ['misspelt'] }] }, 'no prompt and provider match'],
  [{ tests: [{ options: { storeOutputAs: 'x' } }] }, '"storeOutputAs"'],
  [{ tests: [{ vars: Object.fromEntries([...'abcdefg'].map((name) => [name, [...'0123456789']])) }] }, 'limit of'],
  [asserting({ $ref: '#/absent' }), '"$ref" leads nowhere'],
  [asserting({ type: 'not-regex', value: '/sorry/i' }), 'Leave out the slashes'],
  [asserting({ type: 'regex', value: '(' }), 'Invalid regular expression'],
  [asserting({ type: 'latency' }), 'needs a "threshold"'],
  [asserting({ type: 'llm-rubric', value: 'x', provider: 'file://judge.py' }), 'as a judge'],
  [asserting({ type: 'is-json' }, { threshold: 2 }), 'above 1'],
  [{ 'x-promptgate': { dependson: 'a' } }, 'Did you mean "depends-on"'],
])('refuses %j', async (settings, message) => {
  const problem = await problemOf(load(config(settings)))
  expect(problem).toContain(message)
  expect(problem).toMatch(/^promptfooconfig\.yaml:1: /)
})

test.each([
  [{ apiBaseUrl: 'http://127.0.0.1/v1' }, '"apiBaseUrl" in the "config"'],
  [{ user: '{{ env.HOME }}' }, '"{{ env.HOME }}" in the "config"'],
  [{ mcp: { enabled: true } }, '"mcp" for openai'],
])('a prompt function that returns the config %j makes no call', async (returned, message) => {
  const server = await modelServer(() => 'yes')
  const folder = temporaryFolder({
    ...config({ prompts: ['file://prompt.cjs'] }),
    'prompt.cjs': `module.exports = () => ({ prompt: 'hi', config: ${JSON.stringify(returned)} })`,
  })
  const { result } = await evaluate(folder, ['run'], server.env)
  expect(result.verdict).toBe('incomplete')
  expect(result.suites[0].variants[0].cases[0].error.message).toContain(message)
  expect(server.requests).toEqual([])
})

test('keys that change no result draw at most a warning', async () => {
  const project = await load(
    config({ sharing: true, outputPath: 'x.json', version: 1, providers: [{ id: 'openai:m', config: { colour: 1 } }] }),
  )
  expect(project.warnings).toEqual([
    `${CONFIG}:1: "version" is not used.`,
    `${CONFIG}:1: "colour" is not sent to the model.`,
  ])
})

test('only a .txt file splits, at a line of just three dashes, and says so', async () => {
  const text = 'a\n---\nb --- c\n----\nd'
  const project = await load({ ...config({ prompts: ['p.txt', 'p.md'] }), 'p.txt': text, 'p.md': text })
  expect(await promptsOf(project.suites[0])).toEqual(['a', 'b --- c\n----\nd', text])
  expect(project.warnings.join()).toContain('p.txt is split into 2 prompts')
})

test.each([
  ['p.yaml', '- role: user\n  content: fix #bug {{q}}', 'a'],
  ['p.yaml', '- role: user\n{% if q %}\n  content: fix #bug\n{% endif %}', 'a'],
  ['p.txt', '- role: user\n  content: {{q}}', 'fix #bug'],
])('a chat prompt in %s that YAML may have cut draws a warning: %j', async (file, text, q) => {
  const settings = { prompts: [file], providers: ['openai:m'], tests: [{ vars: { q }, assert: [{ type: 'is-json' }] }] }
  const project = await load({ ...config(settings), [file]: text })
  expect(project.warnings).toEqual([expect.stringMatching(`^${file}.*YAML drops the line`)])
})

test('an assert-set can be negated', async () => {
  const set = { type: 'not-assert-set', assert: ['a', 'b'].map((value) => ({ type: 'contains', value })) }
  const [testCase] = (await load(config(asserting(set)))).suites[0].cases
  expect([await passes(testCase, 'a'), await passes(testCase, 'ab')]).toEqual([true, false])
})

test('a negated set forbids what reads like its members, which stay exact elsewhere', async () => {
  const equals = { type: 'equals', value: "can't" }
  const tests = [equals, { type: 'not-assert-set', assert: [equals] }].map((one, q) => ({ vars: { q }, assert: [one] }))
  const { cases } = (await load(config({ tests }))).suites[0]
  expect(await Promise.all(cases.map((testCase) => passes(testCase, 'can’t')))).toEqual([false, false])
})

test('a config is known by its content under any name', async () => {
  const project = await load({ 'evals.yaml': config()[CONFIG] }, { configPath: 'evals.yaml' })
  expect(await promptsOf(project.suites[0])).toEqual(['hi'])
})

test('a credential cannot be put into a prompt, a variable or an assertion', async () => {
  const tag = '{{ env.MY_API_KEY }}'
  for (const settings of [
    { prompts: [tag] },
    { tests: [{ vars: { q: tag } }] },
    asserting({ type: 'equals', value: tag }),
  ]) {
    const problem = await problemOf(load(config(settings), { env: { MY_API_KEY: KEY } }))
    expect(problem).toContain('env.MY_API_KEY holds a credential')
    expect(problem).not.toContain(KEY)
  }
  const whole = await load(config({ prompts: ['{{ env | dump }}'] }), { env: { MY_API_KEY: KEY } })
  expect(await promptsOf(whole.suites[0])).toEqual(['{}'])
})

test("a provider's code gets a key from its config, which no request holds and whose rotation costs nothing", async () => {
  const files = {
    ...config({ providers: [{ id: 'file://p.cjs', config: { key: '{{ env.MY_API_KEY }}' } }] }),
    'p.cjs':
      'module.exports = class { constructor(o) { this.o = o } callApi() { return { output: String(this.o.config.key.length) } } }',
  }
  const [[first], [second]] = await Promise.all(
    [KEY, `${KEY}2`].map(async (key) => requestsOf((await load(files, { env: { MY_API_KEY: key } })).suites[0])),
  )
  expect(JSON.stringify(first)).not.toContain(KEY)
  expect(first.target.version).toBe(second.target.version)
  expect((await first.target.answer(first.input)).text).toBe(String(KEY.length))
})

test("a provider's error and a judge without a verdict are not results, and reasoning is not scored", async () => {
  const server = await modelServer(({ body }) =>
    body.model === 'judge' ? '{"reason": "none"}' : '<think>no</think>yes',
  )
  const folder = temporaryFolder({
    ...config({
      tests: [
        { description: 'judged', assert: [{ type: 'llm-rubric', value: 'x', provider: 'openai:judge' }] },
        { description: 'broken', provider: 'file://p.cjs', assert: [{ type: 'not-contains', value: 'x' }] },
        { description: 'thinks', assert: [{ type: 'equals', value: 'yes' }] },
      ],
    }),
    'p.cjs': "module.exports = class { callApi() { return { error: 'down' } } }",
  })
  const { code, result } = await evaluate(folder, ['run'], server.env)
  expect(code).toBe(3)
  expect(result.suites[0].variants[0].cases.map(({ passed }) => passed)).toEqual([null, null, true])
})
