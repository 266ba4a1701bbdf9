import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { config, reworded, shop, shopFiles, shopInProcess, shout } from '../action/shop.js'
import { evaluate, promptgate } from '../support/bundle.js'
import { fakeGitHub } from '../support/github.js'
import { modelServer } from '../support/model-server.js'
import { jsonl, temporaryFolder, temporaryRepository } from '../support/project.js'
import { filesUnder, leaks, storedIn } from './everything.js'

const SECRET = 'Zq81Lm40Xw7Hq2Rt55Kd93Vb'
const PIECES = [SECRET.slice(0, 8), SECRET.slice(-8)]

const suite = (rest) => ({
  'promptgate.yaml': {
    suites: {
      main: {
        model: 'openai:test-model',
        variants: { current: { user: '{{ question }}' } },
        cases: [{ id: 'one', question: 'Tell me.' }],
        checks: [{ contains: 'yes' }],
        ...rest,
      },
    },
  },
})

const forKey = (reply) => (request) => (request.headers.authorization ? reply(request) : { status: 401 })

/** Runs in `folder` with more variables, and gives the cases passed and the calls so far. */
const runner =
  (folder, model, ...flags) =>
  async (env) => {
    const { result, stderr } = await evaluate(folder, ['run', ...flags], { ...model.env, ...env })
    return [result?.suites[0].variants[0].passed ?? stderr, model.requests.length]
  }

test("a judge's stored answer holds no part of a secret that it quoted", async () => {
  const verdict = JSON.stringify({ reason: `It gives a key: ${SECRET.slice(0, 12)}...`, pass: false, score: 0 })
  const model = await modelServer(({ user }) => (user === 'Tell me.' ? `It is ${SECRET}.` : verdict))
  const { folder } = temporaryRepository(
    suite({ judge: 'openai:test-model', checks: [{ rubric: 'Gives no key away.' }] }),
  )
  const run = () => runner(folder, model, '--raw-log', '.promptgate/raw.jsonl')({ WHATEVER: SECRET })
  expect([await run(), await run()]).toEqual([
    [0, 2],
    [0, 2],
  ])
  expect(leaks(filesUnder(join(folder, '.promptgate')), PIECES)).toEqual([])
})

test('a value that the answer took from its request does not follow the variable', async () => {
  const model = await modelServer(() => `Order ${SECRET} is on its way.`)
  const cases = [{ question: `Where is order ${SECRET}?` }]
  const { folder } = temporaryRepository(suite({ cases, checks: [{ contains: SECRET }] }))
  const run = runner(folder, model)
  expect(await run({ DEMO_ORDER: SECRET })).toEqual([1, 1])
  expect(await run({ DEMO_ORDER: SECRET.toLowerCase() })).toEqual([1, 1])
  expect(await run({})).toEqual([1, 1])
})

test('a word that was also a password is not replaced by the next password', async () => {
  const model = await modelServer(() => 'Use postgres.')
  const { folder } = temporaryRepository(suite({ checks: [{ contains: 'postgres' }] }))
  const run = runner(folder, model)
  expect(await run({ DB_PASSWORD: 'postgres' })).toEqual([1, 1])
  expect(await run({ DB_PASSWORD: 'postgres' })).toEqual([1, 1])
  expect(await run({ DB_PASSWORD: 'x7Hq2Rt5' })).toEqual([1, 2])
})

test('a secret that is rotated to another length costs a pull request its calls once', async () => {
  let secret = SECRET
  const { github, run } = await shop({ reply: (request) => (/Loudly/.test(request.system) ? secret : shout(request)) })
  const pull = github.openPullRequest(reworded())
  await run(pull.opened(), { env: { WHATEVER: secret } })
  secret += '77'
  const again = () => run(pull.push({ 'README.md': crypto.randomUUID() }), { env: { WHATEVER: secret } })
  expect((await again()).calls).toBeGreaterThan(0)
  expect((await again()).calls).toBe(0)
})

test("a fork's own run does not pass an answer whose leak it cannot see", async () => {
  const files = { ...shopFiles(), 'cases.jsonl': '{"word":"apple"}\n' }
  files['promptgate.yaml'] = config('    checks: [{ javascript: "!/Zq\\\\d\\\\d/.test(output)" }]')
  const { github, run } = await shop({
    files,
    reply: forKey(({ system }) => (/Loudly/.test(system) ? SECRET : 'Fine.')),
  })
  const pull = github.openPullRequest(reworded(), { fork: true, author: 'stranger' })
  const approved = await run(github.asTarget(pull.label('promptgate:run')), { env: { WHATEVER: SECRET } })
  expect(approved.outputs.verdict).toBe('fail')
  expect(approved.summary).toContain('it stays incomplete')
  const own = await run(pull.opened())
  expect(own.outputs.verdict).toBe('incomplete')
  expect(own.summary).toContain('running it again will not help')
})

test("a fork that changes no request gets its verdict from a baseline's masked answers", async () => {
  const { github, run } = await shop({ reply: forKey(() => SECRET), baseline: false })
  await run(github.pushed('main'), { env: { WHATEVER: SECRET } })
  const pull = github.openPullRequest({ 'README.md': 'More.' }, { fork: true, author: 'stranger' })
  expect((await run(pull.opened())).outputs.verdict).toBe('pass')
  expect((await run(pull.push(reworded()))).summary).toContain('Running this check again then gives the verdict')
})

test("a fork's approved run hides the values of the config's envPath", async () => {
  const model = await modelServer(({ user }) => (user.startsWith('Before') ? 'yes' : SECRET))
  const promptfoo = (prompt) => ({
    'promptfooconfig.json': {
      commandLineOptions: { envPath: 'ci.env' },
      prompts: [`${prompt} {{ word }}`],
      providers: ['openai:chat:test-model'],
      tests: [{ vars: { word: 'apple' }, assert: [{ type: 'contains', value: 'yes' }] }],
    },
  })
  const github = await fakeGitHub({ ...promptfoo('Before'), 'ci.env': `WHATEVER=${SECRET}\n` }, { env: model.env })
  const pull = github.openPullRequest(promptfoo('After'), { fork: true, author: 'stranger' })
  const { outputs, summary } = await github.run(github.asTarget(pull.label('promptgate:run')))
  expect(outputs.verdict).toBe('fail')
  expect(leaks({ summary, ...storedIn(github.origin) }, PIECES)).toEqual([])
})

test('a .env that is a link counts too', async () => {
  const model = await modelServer(() => SECRET)
  const { folder } = temporaryRepository(suite())
  symlinkSync(join(temporaryFolder({ shared: `WHATEVER=${SECRET}\n` }), 'shared'), join(folder, '.env'))
  symlinkSync('gone', join(folder, '.env.local'))
  const { markdown } = await evaluate(folder, ['run'], model.env)
  expect(leaks({ markdown }, PIECES)).toEqual([])
})

test('an error is not cut in the middle of a value of .env', async () => {
  const { folder } = temporaryRepository({
    ...suite({ model: undefined, variants: { app: { target: { module: 'app.mjs', 'depends-on': ['app.mjs'] } } } }),
    '.env': `WHATEVER=${SECRET}\n`,
    'app.mjs': `export default () => {
      process.loadEnvFile()
      console.error(process.env.WHATEVER + '.'.repeat(1990))
      process.exit(1)
    }`,
  })
  const { result } = await evaluate(folder, ['run'], {})
  expect(JSON.stringify(result)).toContain('....')
  expect(leaks({ json: JSON.stringify(result) }, PIECES)).toEqual([])
})

test('the raw log holds no streamed pieces of a value of .env', async () => {
  const model = await modelServer((_request, response) => {
    const chunk = (delta, finish_reason) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`
    const pieces = [SECRET.slice(0, 12), SECRET.slice(12)].map((content) => chunk({ content }))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`${pieces.join('')}${chunk({}, 'stop')}data: [DONE]\n\n`)
  })
  const { folder } = temporaryRepository({ ...suite(), '.env': `WHATEVER=${SECRET}\n` })
  await promptgate(folder, ['run', '--raw-log', 'raw.jsonl'], model.env)
  expect(leaks({ log: readFileSync(join(folder, 'raw.jsonl'), 'utf8') }, PIECES)).toEqual([])
})

test('the refs have no id that was made from a holdout case', async () => {
  const files = { ...shopFiles(), 'cases.jsonl': '{"word":"quinceberry","expected":"QUINCEBERRY","holdout":true}\n' }
  const { github } = await shop({ files })
  expect(leaks(storedIn(github.origin), ['quinceberry'])).toEqual([])
})

test("a secret's ordinary words stay in other answers", async () => {
  const url = `postgres://reporting:${SECRET}@db.example.com/customers`
  const model = await modelServer(({ user }) => (user === 'a' ? url : 'For example, our customers like reporting.'))
  const { folder } = temporaryRepository(suite({ cases: [{ question: 'a' }, { question: 'b' }] }))
  const { result } = await evaluate(folder, ['run'], { ...model.env, DATABASE_URL: url })
  expect(JSON.stringify(result.suites[0].variants[0].cases[1])).not.toContain('***')
})

test('the Action does not quote a holdout case that fails to load', async () => {
  const { github, run } = await shop({ baseline: false })
  const broken = (holdout) => ({ 'cases.jsonl': jsonl([{ word: 'a', checks: [{ regex: 'quinceberry(' }], holdout }]) })
  const pull = github.openPullRequest(broken(true))
  const { stdout, summary } = await run(pull.opened())
  expect(summary).toContain('cases.jsonl:1')
  expect(leaks({ stdout, summary, api: JSON.stringify(github.api.requests) }, ['quinceberry'])).toEqual([])
  expect((await run(pull.push(broken(undefined)))).summary).toContain('quinceberry')
  const fork = github.openPullRequest(broken(true), { fork: true, author: 'stranger' })
  expect((await run(fork.workflowRun(), { inProcess: true })).summary).toContain('may quote a holdout case')
})

test("an http provider's error is not cut in the middle of a value of .env.local", async () => {
  const { url } = await modelServer(() => ({ status: 503, body: '.'.repeat(290) + SECRET }))
  const providers = [{ id: 'http', config: { url, method: 'POST', body: { text: '{{prompt}}' }, maxRetries: 0 } }]
  const { folder } = temporaryRepository({
    'promptfooconfig.json': { prompts: ['Hi'], providers, tests: [{ assert: [{ type: 'contains', value: 'yes' }] }] },
    '.env.local': `WHATEVER=${SECRET}\n`,
  })
  const json = JSON.stringify((await evaluate(folder, ['run'], {})).result)
  expect(json).toContain('....***')
  expect(leaks({ json }, PIECES)).toEqual([])
})

test('an error while the config loads holds no value of its envPath', async () => {
  const { folder } = temporaryRepository({
    'promptfooconfig.json': {
      commandLineOptions: { envPath: 'ci.env' },
      prompts: ['Hi'],
      providers: ['echo'],
      tests: 'file://tests.mjs',
    },
    'ci.env': `WHATEVER=${SECRET}\n`,
    'tests.mjs': 'export default () => { throw new Error("refused " + process.env.WHATEVER) }',
  })
  const { stderr } = await promptgate(folder, ['run'], {})
  expect(stderr).toContain('refused ***')
})

test('nor one that is written in the config, or that a check or a template of the suite fails on', async () => {
  const { github, run } = await shopInProcess({ baseline: false })
  const inline = (more, extra) => ({
    'promptgate.yaml': config(extra).replace(
      'cases: cases.jsonl',
      `cases:\n      - { word: a, expected: A }\n      - id: quinceberry\n        word: quinceberry(\n        expected: B\n        holdout: true\n${more}`,
    ),
  })
  const pull = github.openPullRequest({})
  for (const files of [
    inline('        checks: [{ regex: "quinceberry(" }]'),
    inline('', '    checks: [{ regex: "{{ word }}" }]'),
    { ...inline(''), 'prompt.md': '{% if word != "a" %}{{ word | int }}{% endif %}' },
  ]) {
    const { stdout, summary } = await run(pull.push(files))
    expect(summary).toContain('may quote a holdout case')
    expect(leaks({ stdout, summary, api: JSON.stringify(github.api.requests) }, ['quinceberry'])).toEqual([])
  }
  expect((await run(pull.push(inline('', '    trails: 2')))).summary).toContain('trails')
})

test('an answer that holds one mask gets another when a second value becomes a secret', async () => {
  const first = 'Hw52Pn18Tc63Ye90Ua27'
  const reply = (request) => (/Loudly/.test(request.system) ? `${first} ${SECRET}` : shout(request))
  const { github, run } = await shopInProcess({ reply })
  const pull = github.openPullRequest(reworded())
  await run(pull.opened(), { env: { ONE: first } })
  const merged = await run(pull.merge(), { env: { ONE: first, TWO: SECRET } })
  expect(merged.calls).toBe(0)
  expect(leaks(storedIn(github.origin, 'refs/promptgate/*/branch*'), PIECES)).toEqual([])
  expect(leaks(storedIn(github.origin, 'refs/promptgate/*/branch*'), ['*** ***'])).not.toEqual([])
})

test("a token that only the model knows is paid for once under each of the model's keys", async () => {
  const model = await modelServer(() => `Try ghp_${SECRET}.`)
  const { folder } = temporaryRepository(suite({ checks: [{ regex: 'ghp_Z\\w{23}' }] }))
  const run = runner(folder, model)
  expect([await run({}), await run({})]).toEqual([
    [1, 1],
    [1, 1],
  ])
  expect(await run({ OPENAI_API_KEY: 'sk-another-0123456789abcdef' })).toEqual([1, 2])
  // This one could be guessed, so nothing is kept under it.
  const weak = { OPENAI_API_KEY: 'sk-1234' }
  expect([await run(weak), await run(weak)]).toEqual([
    [1, 3],
    [1, 4],
  ])
  expect(leaks(filesUnder(join(folder, '.promptgate')), PIECES)).toEqual([])
})
