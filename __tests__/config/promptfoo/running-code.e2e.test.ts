import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { programsPath, python } from '../../code/support.js'
import { fakeGitHub } from '../../support/github.js'
import { evaluate } from '../../support/in-process.js'
import { modelServer } from '../../support/model-server.js'
import { temporaryFolder, temporaryRepository, writeFiles } from '../../support/project.js'
import { problemOf, promptsOf } from '../loading.js'
import { CONFIG, config, load, loadFork } from './loading.js'

const casesOf = ({ result }) => result.suites[0].variants.flatMap(({ cases }) => cases)
const outputsOf = (run) => casesOf(run).map(({ output }) => output)
const asking = (...questions) => [{ vars: { q: questions }, assert: [{ type: 'contains', value: 'yes' }] }]
const provider = (body) => `module.exports = class { async callApi(prompt, { vars }) { ${body} } }`
const run = (files, env) => evaluate(temporaryFolder(files), ['run'], { PATH: programsPath, ...env })

describe('.env', () => {
  const shop = config({ prompts: ['{{env.SHOP}}'] })

  test("the one beside the config goes before the root's", async () => {
    const files = {
      [`evals/${CONFIG}`]: config({ prompts: ['{{env.SHOP}} {{env.CITY}}'] })[CONFIG],
      '.env': 'SHOP=Root\nCITY=Oslo',
      'evals/.env': '\uFEFFSHOP=Acme\r\n',
    }
    expect(await promptsOf((await load(files, { configPath: `evals/${CONFIG}` })).suites[0])).toEqual(['Acme Oslo'])
    expect(await problemOf(load(config({ commandLineOptions: { envPath: '.env.ci' } })))).toContain('no file .env.ci')
  })

  test.each([
    ['has its own committed one', { '.env': 'SHOP=yes' }, { '.env': 'SHOP=no' }, 'regressed'],
    ['lacks one that is ignored, and borrows it', { '.gitignore': '.env' }, { '.env': 'SHOP=no' }, 'same'],
  ])('the base %s', async (_, committed, edits, change) => {
    const server = await modelServer(({ user }) => user || 'yes')
    const { folder } = temporaryRepository({ ...shop, ...committed })
    writeFiles(folder, edits)
    const checked = await evaluate(folder, ['check', '--base', 'main'], server.env)
    expect(casesOf(checked)).toMatchObject([{ change, output: 'no' }])
  })

  test("a fork's is not read, and a change of it cannot pass", async () => {
    const project = await loadFork({ ...shop, '.env': 'SHOP=Acme' }, { '.env': 'SHOP=Fork' })
    expect(await promptsOf(project.suites[0])).toEqual(['Acme'])
    expect(project.unchecked).toBeDefined()
    const added = { ...config({ commandLineOptions: { envPath: 'own' } }), own: 'A=1', '.env': 'B=1' }
    expect((await loadFork(shop, added)).dotenv).toEqual({ variables: {}, files: [] })
  })
})

describe('extensions', () => {
  const hooked = (settings) => config({ extensions: ['file://hooks.js:hook'], ...settings })
  const logging = (more = '') => `let sessions = 0
    exports.hook = (event, { test, suite }) => {
      ${more}
      require('fs').appendFileSync(process.env.LOG, event + (test?.vars.session ?? '') + ' ')
    }`
  function newLog() {
    const LOG = join(temporaryFolder(), 'log')
    return { LOG, read: () => (existsSync(LOG) ? readFileSync(LOG, 'utf8').trim() : '') }
  }
  const opening = logging("if (event === 'beforeEach') test.vars.session = 's' + ++sessions")

  test('each call of a provider has a session of its own, which is closed after it', async () => {
    const { LOG, read } = newLog()
    const files = {
      ...hooked({ providers: ['file://app.js'], evaluateOptions: { repeat: 2, maxConcurrency: 1 } }),
      'hooks.js': opening,
      'app.js': provider("require('fs').appendFileSync(process.env.LOG, vars.session + ' '); return { output: 'yes' }"),
    }
    expect((await run(files, { LOG })).code).toBe(0)
    expect(read()).toBe('beforeAll beforeEachs1 beforeEachs2 s2 afterEachs2 beforeEachs3 s3 afterEachs3 afterAll')
  })

  test('a hook that reads scores is named, and so is its failure', async () => {
    const hook = `exports.hook = (event, context) => {
      if (event === 'afterEach') throw new Error('took ' + typeof context.result.latencyMs)
      if (event === 'afterAll') context.results[0].gradingResult.pass
    }`
    const files = { ...hooked({ providers: ['file://app.js'] }), 'hooks.js': hook }
    const { code, stdout, stderr } = await run({ ...files, 'app.js': provider("return { output: 'yes' }") })
    expect(code).toBe(0)
    expect(stdout).toContain('hooks.js reads "results", "gradingResult"')
    expect(stderr).toMatch(/"afterEach" hook failed.*took number.*"afterAll" hook failed.*TypeError/s)
  })

  test('an assertion is never scored against another value than the call had', async () => {
    const tests = [{ assert: [{ type: 'not-contains', value: '{{session}}' }] }]
    const files = { ...hooked({ providers: ['file://app.js'], tests }), 'hooks.js': opening }
    const done = await run({ ...files, 'app.js': provider('return { output: vars.session }') }, { LOG: newLog().LOG })
    expect(done.result.verdict).toBe('incomplete')
    expect(JSON.stringify(done.result)).toContain('another value each time')
  })

  test("each side runs its own, so a hook's change is compared", async () => {
    const server = await modelServer(({ user }) => user)
    const saying = (word) => ({
      'hooks.js': `exports.hook = (event, { test }) => { if (event === 'beforeEach') test.vars.q = '${word}' }`,
    })
    const { folder } = temporaryRepository({ ...hooked(), ...saying('yes') })
    writeFiles(folder, saying('no'))
    expect(casesOf(await evaluate(folder, ['check', '--base', 'main'], server.env))).toMatchObject([
      { change: 'regressed' },
    ])
  })

  test.each([
    ["suite.prompts[0].raw = 'other'", 'A hook that changes "prompts" is not supported'],
    ["throw new Error('no database')", 'hooks.js:hook threw Error: no database'],
  ])('a hook that does %s is a config error', async (body, problem) => {
    expect(
      await problemOf(load({ ...hooked(), 'hooks.js': `exports.hook = (_, { suite }) => { ${body} }` })),
    ).toContain(problem)
  })

  test("a fork's run has the base branch's hooks, and never the fork's", async () => {
    const { LOG, read } = newLog()
    const model = await modelServer(({ user }) => (user === 'badly hi!' ? 'no' : 'yes'))
    const ours = "exports.hook = (event, { test }) => { if (event === 'beforeEach') test.vars.q += '!' }"
    const github = await fakeGitHub({ ...hooked(), 'hooks.js': ours }, { env: { ...model.env, LOG } })
    const verdictOf = async (changes) => {
      const pull = github.openPullRequest(changes, { fork: true, author: 'visitor' })
      return (await github.run(github.asTarget(pull.label('promptgate:run')))).outputs.verdict
    }
    expect(await verdictOf(hooked({ prompts: ['badly {{q}}'] }))).toBe('fail')
    expect(await verdictOf({ 'hooks.js': logging() })).not.toBe('pass')
    expect(await verdictOf({ ...hooked({ extensions: ['file://new.js:hook'] }), 'new.js': logging() })).not.toBe('pass')
    expect(read()).toBe('')
  })
})

test.each([{ evaluateOptions: { delay: 1 } }, { defaultTest: { options: { runSerially: true } } }])(
  'calls do not overlap with %j',
  async (settings) => {
    const body = 'globalThis.q = prompt; await new Promise((done) => setTimeout(done, 20)); return { output: q }'
    const files = config({ providers: ['file://app.js'], tests: asking('a', 'b', 'c'), ...settings })
    expect(outputsOf(await run({ ...files, 'app.js': provider(body) }))).toEqual(['a', 'b', 'c'])
  },
)

test.each([
  [{ evaluateOptions: { timeoutMs: 100 } }, {}],
  [{}, { PROMPTFOO_EVAL_TIMEOUT_MS: '100' }],
])('a call is stopped by %j %j', async (settings, env) => {
  const files = {
    ...config({ providers: ['file://app.js'], ...settings }),
    'app.js': provider('await new Promise(() => {})'),
  }
  expect(JSON.stringify((await run(files, env)).result)).toContain('did not finish within 0.1 s')
})

describe.skipIf(!python)('a Python provider', () => {
  const app = (own, more) => config({ providers: [{ id: 'file://app.py', config: own }], ...more })
  const returning = (output) => ({
    'app.py': `import os, time\ndef call_api(*_):\n    time.sleep(0.4)\n    return {"output": str(${output})}`,
  })

  test.each([
    [{}, {}, 1],
    [{ workers: 2 }, { PROMPTFOO_PYTHON_WORKERS: '1' }, 2],
    [{}, { PROMPTFOO_PYTHON_WORKERS: '2' }, 2],
  ])('with %j and %j has %i processes', async (own, env, count) => {
    const files = { ...app(own, { tests: asking('a', 'b', 'c', 'd', 'e') }), ...returning('os.getpid()') }
    expect(new Set(outputsOf(await run(files, env))).size).toBe(count)
  })

  test.each([
    [{ timeout: 100 }, {}],
    [{}, { REQUEST_TIMEOUT_MS: '100' }],
  ])('is stopped by %j %j', async (own, env) => {
    expect(JSON.stringify((await run({ ...app(own), ...returning(1) }, env)).result)).toContain('within 0.1 s')
  })

  test.each([
    [{ pythonExecutable: '.venv/bin/python' }, { PROMPTFOO_PYTHON: 'absent' }, ''],
    [{}, {}, 'PROMPTFOO_PYTHON=./.venv/bin/python'],
    [{ pythonExecutable: 'absent' }, { PROMPTGATE_PYTHON: '.venv/bin/python' }, ''],
  ])("runs in the work tree's environment on both sides, by %j %j %s", async (own, env, dotenv) => {
    const { folder } = temporaryRepository({ ...app(own), ...returning('os.environ["SAYS"]'), '.gitignore': '.*env' })
    writeFiles(folder, {
      '.env': dotenv,
      '.venv/pyvenv.cfg': '',
      '.venv/bin/python': `#!/bin/sh\nSAYS=yes exec ${python} "$@"`,
      ...returning('os.environ["SAYS"][0]'),
    })
    chmodSync(join(folder, '.venv/bin/python'), 0o755)
    expect(casesOf(await evaluate(folder, ['check', '--base', 'main'], env))).toMatchObject([
      { change: 'regressed', output: 'y' },
    ])
  })
})
