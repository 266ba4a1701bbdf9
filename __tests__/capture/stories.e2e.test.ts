import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { changes } from '../action/shop.js'
import { programsPath } from '../code/support.js'
import { leaks, storedIn } from '../secrets/everything.js'
import { evaluate } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { temporaryFolder, temporaryRepository, writeFiles } from '../support/project.js'
import { CLIENT, configFor, pipeline, pipelineApp } from './app.js'
import { replyTo } from './replies.js'

const MAIN = { module: 'app/main.mjs' }
const FORK = { fork: true, author: 'visitor' }
const REFACTOR = { 'app/main.mjs': `// Tidied.\n${pipeline('.trim()')}` }
const passesFor = (calls) => ({ calls, result: { verdict: 'pass', calls: { made: calls } } })

test('a pull request pays only for the calls that it changes, and so does its merge', async () => {
  const cases = [...configFor().suites.app.cases, { id: 'failing', word: 'date', expected: 'fig' }]
  const { github, run, first } = await pipelineApp(configFor(MAIN, { cases }))
  expect(first).toMatchObject(passesFor(12))
  expect(first.result.spend).toMatchObject({ unpriced: [], usage: { input: 120, output: 60 } })

  const refactor = github.openPullRequest(REFACTOR)
  expect(await run(refactor.opened())).toMatchObject(passesFor(0))
  expect(await run(refactor.merge())).toMatchObject(passesFor(0))

  const edit = github.openPullRequest({
    'prompts/last.md': 'Be brief.\nShout loudly.\n',
    'app/client.mjs': `${CLIENT}\n// Tidied.`,
  })
  const edited = await run(edit.opened())
  expect(edited.result.verdict).toBe('pass')
  expect(edited.summary).toMatch(/`prompts\/last.md:2`.*\n-\s?Shout\.\n\+\s?Shout loudly\./s)
  expect(edited.summary.match(/request for/g)).toHaveLength(1)
  expect(edited.summary).not.toMatch(/client\.mjs|differs between/)
  // The passing cases repeat their last call, and the failing case is asked of the base once more.
  expect(edited.calls).toBe(4 + 3 * 5 + 3)
  expect(await run(edit.merge())).toMatchObject(passesFor(0))
})

test('a break after the model call is caught with no call, also for a fork, which has no key', async () => {
  const { github, run } = await pipelineApp(configFor(MAIN))
  expect(await run(github.openPullRequest(REFACTOR, FORK).opened())).toMatchObject(passesFor(0))
  const broken = await run(
    github.openPullRequest({ 'app/main.mjs': pipeline(".replace('NN', 'N').replace('RR', 'R')") }, FORK).opened(),
  )
  expect(broken).toMatchObject({ calls: 0, result: { verdict: 'fail' } })
  expect(changes(broken)).toEqual({ cherry: 'regressed' })
})

test('a broken prompt is confirmed by fresh calls, and a retried job says the same for none', async () => {
  const { github, run } = await pipelineApp(configFor(MAIN))
  const opened = github.openPullRequest({ 'prompts/last.md': 'Be brief.\nShout, but not banana.\n' }).opened()
  const jobs = [await run(opened), await run(opened)]
  expect(jobs.map(({ calls }) => calls > 9)).toEqual([true, false])
  expect(jobs[1].calls).toBe(0)
  for (const job of jobs) {
    expect(changes(job)).toEqual({ banana: 'regressed' })
    expect(job.summary).toContain('Shout, but not banana.')
    expect(job.annotations).toContainEqual(expect.objectContaining({ file: 'prompts/last.md', line: '2' }))
  }
})

test('"depends-on" spares the run, keeps the calls for later, and is completed by what the code read', async () => {
  const log = join(temporaryFolder({ log: '' }), 'log')
  const client = `${CLIENT}\n;(await import('node:fs')).appendFileSync('${log}', 'loaded ')`
  const { github, run } = await pipelineApp(configFor({ ...MAIN, 'depends-on': 'app/main.mjs' }), {
    'app/client.mjs': client,
  })
  const loads = readFileSync(log, 'utf8')
  const readme = github.openPullRequest({ 'README.md': 'Hello' })
  for (const event of [() => readme.opened(), () => readme.merge()])
    expect(await run(event())).toMatchObject(passesFor(0))
  expect(readFileSync(log, 'utf8')).toBe(loads)

  const tidied = github.openPullRequest({ 'app/client.mjs': `${client}\n// Tidied.` })
  for (const event of [() => tidied.opened(), () => tidied.merge()])
    expect(await run(event())).toMatchObject(passesFor(0))
  expect(readFileSync(log, 'utf8')).not.toBe(loads)

  const guilty = { 'prompts/last.md': 'Not banana.' }
  expect(changes(await run(github.openPullRequest(guilty).opened()))).toEqual({ banana: 'regressed' })
  const fork = github.openPullRequest(guilty, FORK)
  const approved = await run(github.asTarget(fork.label('promptgate:run')))
  expect(approved).toMatchObject({ calls: 0, result: { verdict: 'incomplete' } })
})

test('a request with a random id is pointed out', async () => {
  const client = CLIENT.replace('content: system', "content: system + ' Request ' + crypto.randomUUID()")
  const { github, run, first } = await pipelineApp(configFor(MAIN), { 'app/client.mjs': client })
  for (const { summary } of [first, await run(github.openPullRequest(REFACTOR).opened())]) {
    expect(summary).toMatch(/differs between two runs of the same code.*Request .[\da-f]{8}/)
  }
})

test('neither the store nor the log has a holdout case, and the store has no request or key', async () => {
  const cases = [{ word: 'quince', expected: 'QUINCE', holdout: true }, ...configFor().suites.app.cases]
  const { github, run, model } = await pipelineApp(configFor(MAIN, { cases }))
  const edited = await run(github.openPullRequest({ 'prompts/last.md': 'Shout loudly.' }).opened())
  expect(edited).toMatchObject(passesFor(4 * 6))
  const key = model.env.OPENAI_API_KEY
  expect(leaks(storedIn(github.origin), ['quince', 'QUINCE', 'Shout', key])).toEqual([])
  await evaluate(edited.workspace, ['run', '--raw-log', 'log.jsonl'], model.env)
  const log = readFileSync(join(edited.workspace, 'log.jsonl'), 'utf8')
  expect(log).toContain('Shout loudly.')
  expect(leaks({ log, summary: edited.summary }, ['quince', 'QUINCE', key])).toEqual([])
})

async function runOnce(config, files, reply = ({ user }) => user.toUpperCase(), args = []) {
  const model = await modelServer(reply)
  const { folder } = temporaryRepository({ 'promptgate.yaml': config, 'app/client.mjs': CLIENT, ...files })
  const run = (more = args) => evaluate(folder, ['run', ...more], { ...model.env, PATH: programsPath })
  return { model, folder, run, ...(await run()) }
}
const calling = (expression) => ({
  'app/main.mjs': `import { chat } from './client.mjs'\nexport default async ({ word }) => ${expression}`,
})

test('the cap stops captured calls, and an apology of the application is not scored', async () => {
  const files = calling("chat('', word).catch(() => 'Sorry')")
  const { result, model, markdown } = await runOnce(configFor(MAIN), files, undefined, ['--max-cost', '0.000004'])
  expect(result.verdict).toBe('incomplete')
  expect(model.requests).toHaveLength(1)
  expect(markdown).toContain('Stopped by max-cost')
  expect(markdown).not.toContain('Sorry')
})

const IMAGE = "fetch(process.env.OPENAI_BASE_URL + '/images/generations', { method: 'POST', body: '{}' })"
const SOCKET = "(await import('node:net')).connect(new URL(process.env.OPENAI_BASE_URL).port, '127.0.0.1').end()"
test.each([
  [{ capture: false }, "chat('', word)", /cannot be held.*capture: false/],
  [{}, "chat('', word, 'unheard-of')", /cannot be held.*openai:unheard-of/],
  [{}, `(await ${IMAGE}, chat('', word))`, /cannot be held.*calls 127\.0\.0\.1/],
  [{}, `(${SOCKET}, chat('', word))`, /cannot be held.*calls 127\.0\.0\.1/],
])('with %j and %s, a cap is an error unless the target reports its cost', async (more, call, message) => {
  const config = configFor({ ...MAIN, ...more }, {}, { 'max-cost': 10 })
  const { result, markdown } = await runOnce(config, calling(call))
  expect(result.verdict).toBe('incomplete')
  expect(markdown).toMatch(message)
  const reporting = await runOnce(config, calling(`({ $answer: await ${call}, $cost: 1 })`))
  expect(reporting.result).toMatchObject({ verdict: 'pass', spend: { dollars: expect.closeTo(3), unpriced: [] } })
})

test('calls that pass by are named, and their cost is not taken for nothing', async () => {
  const { result, markdown, model } = await runOnce(configFor(MAIN), calling(`(await ${IMAGE}, chat('', word))`))
  const { host } = new URL(model.url)
  expect(result).toMatchObject({ verdict: 'pass', spend: { unpriced: [host] } })
  expect(markdown.replaceAll('`', '')).toContain(`calls ${host} in a way that cannot be captured`)
})

test("tool checks read each case's own calls, also behind a queue that loses track of the case", async () => {
  const cases = ['a', 'b', 'c', 'd'].map((word) => ({
    id: word,
    word,
    checks: [{ 'tool-call': `find_${word}` }, { 'not-tool-call': 'find_a' }, { 'valid-tool-calls': true }],
  }))
  const main = `const jobs = []
    setInterval(() => jobs.shift()?.(), 5)
    const tools = ['a', 'b', 'c'].map((word) => ({ type: 'function', function: { name: 'find_' + word } }))
    const body = (content) => JSON.stringify({ model: 'm', tools, messages: [{ role: 'user', content }] })
    const post = (word) => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: body(word) })
    export default ({ word }) => new Promise((resolve) => jobs.push(() => post(word).then(() => resolve('Done'))))`
  const reply = (request) => replyTo(request, { tool: { name: `find_${request.user}`, input: {} } })
  const { run, model, result } = await runOnce(configFor(MAIN, { cases }), { 'app/main.mjs': main }, reply)
  for (const { suites } of [result, (await run()).result]) {
    const failed = suites[0].variants[0].cases.map(({ checks }) =>
      checks.filter(({ passed }) => !passed).map(({ name }) => name),
    )
    expect(failed).toEqual([['not-tool-call'], [], [], ['valid-tool-calls']])
  }
  expect(model.requests).toHaveLength(4)
})

test("a program without hooks is captured by its base-URL variable, and so is promptfoo's provider", async () => {
  // Without NODE_OPTIONS, Node stands for any language.
  const command = 'NODE_OPTIONS= node app/cli.mjs'
  const files = {
    'app/cli.mjs': `import { chat } from './client.mjs'
      console.log(await chat('', JSON.parse((await import('node:fs')).readFileSync(0)).word))`,
    'app/provider.mjs': `import { chat } from './client.mjs'
      export default class { id() {} async callApi(word) { return { output: await chat('Provide.', word) } } }`,
    'promptfooconfig.yaml': {
      prompts: ['{{word}}'],
      providers: ['file://app/provider.mjs'],
      tests: [{ vars: { word: 'a' }, assert: [{ type: 'equals', value: 'A' }] }],
    },
  }
  const { run, folder, model } = await runOnce(configFor({ command }), files)
  const promptfoo = ['--config', 'promptfooconfig.yaml']
  await run(promptfoo)
  writeFiles(folder, { 'app/client.mjs': `${CLIENT}\n// Tidied.` })
  for (const args of [[], promptfoo])
    expect((await run(args)).result).toMatchObject({ verdict: 'pass', calls: { made: 0 } })
  expect(model.requests).toHaveLength(4)
})

test("the application's own server is not taken for a model, though it speaks like one", async () => {
  const server = `require('node:http').createServer((_, response) => {
      response.end(JSON.stringify({ choices: [{ message: { content: require('node:fs').readFileSync('said.txt', 'utf8') } }] }))
    }).listen(0, '127.0.0.1', function () { process.stdout.write(String(this.address().port)) })`
  const { folder } = temporaryRepository({ 'said.txt': 'right', 'server.cjs': server })
  const child = spawn(process.execPath, ['server.cjs'], { cwd: folder })
  onTestFinished(() => child.kill())
  writeFiles(folder, {
    'promptgate.yaml': configFor(MAIN, { cases: [{ word: 'a', expected: 'right' }] }),
    'app/client.mjs': CLIENT.replace(
      'process.env.OPENAI_BASE_URL',
      `'http://127.0.0.1:${await once(child.stdout, 'data')}'`,
    ),
    ...calling("chat('', word)"),
  })
  const passed = async () =>
    (await evaluate(folder, ['run'], { OPENAI_API_KEY: 'none' })).result.suites[0].variants[0].passed
  expect(await passed()).toBe(1)
  writeFiles(folder, { 'said.txt': 'wrong' })
  expect(await passed()).toBe(0)
})

test("a replayed call counts with the model's own time, so a refactor does not slip under max-latency", async () => {
  const config = configFor(MAIN, { checks: [{ 'max-latency': 250 }] })
  const slowly = ({ user }) => new Promise((resolve) => setTimeout(resolve, 300, user.toUpperCase()))
  const { run, folder } = await runOnce(config, calling("chat('', word)"), slowly)
  writeFiles(folder, calling("chat('', String(word))"))
  expect((await run()).result).toMatchObject({ calls: { made: 0 }, suites: [{ variants: [{ passed: 0 }] }] })
})

test('an address in code is reached through the proxy of the environment', async () => {
  const proxy = await modelServer(({ user }) => user.toUpperCase())
  const client = CLIENT.replace('process.env.OPENAI_BASE_URL', "'http://model.invalid/v1'")
  const folder = temporaryFolder({
    'promptgate.yaml': configFor(MAIN),
    'app/client.mjs': client,
    ...calling("chat('', word)"),
  })
  const { result } = await evaluate(folder, ['run'], {
    OPENAI_API_KEY: 'none',
    OPENAI_API_BASE: 'http://model.invalid/v1',
    http_proxy: proxy.url,
  })
  expect(result.suites[0].variants[0].passed).toBe(3)
  expect(new Set(proxy.requests.map(({ url }) => url))).toEqual(new Set(['http://model.invalid/v1/chat/completions']))
})
