import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { changes } from '../action/shop.js'
import { programsPath, python } from '../code/support.js'
import { evaluate } from '../support/bundle.js'
import { completion, modelServer, serve } from '../support/model-server.js'
import { temporaryRepository, writeFiles } from '../support/project.js'
import { localhostCertificate } from '../support/tls.js'
import { CLIENT, configFor, pipeline, pipelineApp } from './app.js'

const MAIN = { module: 'app/main.mjs' }
const ONE = { cases: [{ word: 'a', expected: 'right' }] }
const HIT = { 'cf-aig-cache-status': 'HIT' }

/** `passed` runs the project, and gives how many cases passed. */
function project(config, files, env = {}) {
  const { folder } = temporaryRepository({ 'promptgate.yaml': config, 'app/client.mjs': CLIENT, ...files })
  const run = (...args) => evaluate(folder, ['run', ...args], { PATH: programsPath, ...env })
  return { folder, run, passed: async () => (await run()).result.suites[0].variants[0].passed }
}

function gateway() {
  const state = { caches: false }
  const reply = ({ system, user }) => ({
    headers: state.caches ? HIT : {},
    body: completion(system.includes(user.toLowerCase()) ? 'spoilt' : user.toUpperCase()),
  })
  return { state, reply }
}

test.each([false, true])(
  "pairs from a gateway's cache are asked again once it is off (holdout: %s)",
  async (holdout) => {
    const { state, reply } = gateway()
    const cases = configFor().suites.app.cases.map((one) => ({ ...one, holdout }))
    const { github, run } = await pipelineApp(configFor(MAIN, { cases }), {}, { reply })
    const opened = github.openPullRequest({ 'prompts/last.md': 'Not banana.' }).opened()
    state.caches = true
    expect((await run(opened)).result.verdict).toBe('incomplete')
    state.caches = false
    expect((await run(opened)).result.verdict).toBe('fail')
  },
)

test("a first answer from a gateway's cache does not keep a break after the call from being confirmed", async () => {
  const { state, reply } = gateway()
  state.caches = true
  const { github, run } = await pipelineApp(configFor(MAIN), {}, { reply })
  state.caches = false
  const broken = await run(github.openPullRequest({ 'app/main.mjs': pipeline(".replace('RR', 'R')") }).opened())
  expect(broken.result.verdict).toBe('fail')
  expect(changes(broken)).toEqual({ cherry: 'regressed' })
})

test('a file that is read through a linked folder counts', async () => {
  const { folder, passed } = project(configFor({ ...MAIN, 'depends-on': 'app/main.mjs' }, ONE), {
    'shared/said.txt': 'right',
    'app/main.mjs':
      "import { readFileSync } from 'node:fs'\nexport default () => readFileSync('app/data/said.txt', 'utf8')",
  })
  symlinkSync('../shared', join(folder, 'app/data'))
  expect(await passed()).toBe(1)
  writeFiles(folder, { 'shared/said.txt': 'wrong' })
  expect(await passed()).toBe(0)
})

test.skipIf(!python)('a SQLite file that is opened by its URI counts', async () => {
  const { folder, passed } = project(configFor({ python: 'bot.py', 'depends-on': 'bot.py' }, ONE), {
    'my data.db': '',
    'bot.py': `import sqlite3
def answer(case):
    sqlite3.connect("file:my%20data.db?mode=ro", uri=True).execute("select * from sqlite_master")
    return "right"`,
  })
  expect(await passed()).toBe(1)
  writeFiles(folder, { 'my data.db': 'This is no database. '.repeat(50) })
  expect(await passed()).toBe(0)
})

test("a remote deployment that speaks a model's format is asked again when its code changes", async () => {
  let said = 'right'
  // A proxy on loopback stands in for the remote host.
  const { url } = await modelServer(() => said)
  const files = {
    'server/prompt.md': 'One',
    'app/client.mjs': CLIENT.replace('process.env.OPENAI_BASE_URL', "'http://staging.shop.invalid/v1'"),
    'app/main.mjs': "import { chat } from './client.mjs'\nexport default ({ word }) => chat('', word)",
  }
  const config = configFor({ ...MAIN, 'depends-on': 'server' }, ONE)
  const { folder, passed } = project(config, files, { OPENAI_API_KEY: 'none', http_proxy: url })
  expect(await passed()).toBe(1)
  said = 'wrong'
  writeFiles(folder, { 'server/prompt.md': 'Two' })
  expect(await passed()).toBe(0)
})

const OWN_CALLS = {
  'app/main.mjs': `export default async () => {
    const headers = { authorization: 'mine' }
    return (await fetch(process.env.OWN, { method: 'POST', headers, body: '{"messages":[]}' })).text()
  }`,
  'bot.py': `import os, urllib.request
def answer(case):
    request = urllib.request.Request(os.environ["OWN"], b'{"messages":[]}', {"authorization": "mine"})
    return urllib.request.urlopen(request).read()`,
}
test.each([MAIN, ...(python ? [{ python: 'bot.py' }] : [])])(
  "%j follows a redirect from the application's own /api/chat, which is no obstacle to a cap",
  async (target) => {
    const own = await serve(({ url, headers }, response) =>
      url === '/api/chat'
        ? response.writeHead(303, { location: '/result' }).end()
        : response.end(headers.authorization === 'mine' ? 'right' : 'Who are you?'),
    )
    expect(
      await project(configFor(target, ONE, { 'max-cost': 1 }), OWN_CALLS, { OWN: `${own}/api/chat` }).passed(),
    ).toBe(1)
  },
)

test("a client with its own certificate authority reaches the application's server", async () => {
  const certificate = await localhostCertificate()
  const own = await certificate.secure(await serve((_, response) => response.end('right')))
  const main = `import { readFileSync } from 'node:fs'
    import { Agent, request } from 'node:https'
    import { text } from 'node:stream/consumers'
    const options = { method: 'POST', agent: new Agent({ ca: readFileSync(${JSON.stringify(certificate.file)}) }) }
    export default () => new Promise((resolve) => request('${own}/api/chat', options, resolve).end('{}')).then(text)`
  expect(await project(configFor(MAIN, ONE), { 'app/main.mjs': main }).passed()).toBe(1)
})

test('a Request may stand for the options of fetch', async () => {
  const model = await modelServer(({ user }) => user)
  const main = `export default async () => {
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'right' }] })
    const request = new Request('http://app.invalid', { method: 'POST', body })
    return (await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', request)).json()).choices[0].message.content
  }`
  expect(await project(configFor(MAIN, ONE), { 'app/main.mjs': main }, model.env).passed()).toBe(1)
})

test('a client that gives up while promptgate holds its call back is not scored on its apology', async () => {
  const model = await modelServer(({ user }) =>
    model.requests.length === 1 ? { status: 429, headers: { 'retry-after-ms': '2500' } } : user.toUpperCase(),
  )
  const files = {
    'app/client.mjs': CLIENT.replace('headers, body }', 'headers, body, signal: AbortSignal.timeout(1500) }'),
    'app/main.mjs':
      "import { chat } from './client.mjs'\nexport default ({ word }) => chat('', word).catch(() => 'Sorry')",
  }
  expect(await project(configFor(MAIN), files, model.env).passed()).toBe(3)
  expect(model.requests).toHaveLength(4)
})

test.each([
  ['headers = {', "headers = { 'x-portkey-config': 'other',"],
  ["'/chat/completions'", "'/chat/completions?deployment=other'"],
])('a change from %s to %s, by which a gateway picks the model, is a new request', async (before, after) => {
  const model = await modelServer(({ headers, url }) =>
    /other/.test(url + headers['x-portkey-config']) ? 'wrong' : 'right',
  )
  const main = "import { chat } from './client.mjs'\nexport default ({ word }) => chat('', word)"
  const { folder, passed } = project(configFor(MAIN, ONE), { 'app/main.mjs': main }, model.env)
  expect(await passed()).toBe(1)
  writeFiles(folder, { 'app/client.mjs': CLIENT.replace(before, after) })
  expect(await passed()).toBe(0)
})

test("a container is given the model's own address, as it cannot reach promptgate's", async () => {
  const address = 'https://gateway.invalid/v1'
  const config = configFor({ command: 'sh bin/docker run -e OPENAI_BASE_URL app' }, { cases: [{ expected: address }] })
  const { passed } = project(config, { 'bin/docker': 'echo "$OPENAI_BASE_URL"' }, { OPENAI_BASE_URL: address })
  expect(await passed()).toBe(1)
})

test.skipIf(!python)("the application's own sitecustomize can be imported", async () => {
  const files = {
    'site/sitecustomize.py': 'SAID = "right"',
    'bot.py': 'import sitecustomize\nprint(sitecustomize.SAID)',
  }
  expect(await project(configFor({ command: `PYTHONPATH=site ${python} bot.py` }, ONE), files).passed()).toBe(1)
})

test('a stream that outlasts its client because it is held until its end is an error, and no failure', async () => {
  const event = (delta, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`
  const model = await modelServer((_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event({ content: 'right' }))
    setTimeout(() => response.end(`${event({}, 'stop')}data: [DONE]\n\n`), 3000)
  })
  const main = `export default () => {
    const options = { method: 'POST', body: '{"model":"m","messages":[]}', signal: AbortSignal.timeout(1500) }
    return fetch(process.env.OPENAI_BASE_URL + '/chat/completions', options).then(() => 'right', () => 'Sorry')
  }`
  const { result, markdown } = await project(configFor(MAIN, ONE), { 'app/main.mjs': main }, model.env).run()
  expect(result.verdict).toBe('incomplete')
  expect(markdown).toContain('arrives all at once')
})
