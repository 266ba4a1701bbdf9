import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fakeGitHub, TOKEN } from '../support/github.js'
import { modelServer } from '../support/model-server.js'
import { git, temporaryFolder } from '../support/project.js'
import { yesSuite } from '../support/suites.js'
import { faultyProxy } from './faulty-proxy.js'
import { STACK_TRACE, strayProcesses } from './leftovers.js'

const CASES = Number(process.env.PROMPTGATE_CASES ?? 40)
const CONCURRENCY = 8
const ANSWERED = 0.9 * CASES
const NEVER = new Promise(() => {})
const answerTo = (question) => `yes ${Array.from({ length: 14 }, () => crypto.randomUUID()).join(' ')} ${question}`

// Asks the test's server, so that the test sees each call; a stalled call blocks its worker for good.
const APP = `export default async ({ question }) => {
  const body = JSON.stringify({ messages: [{ role: 'user', content: question }] })
  const reply = await (await fetch(process.env.OPENAI_BASE_URL, { method: 'POST', body })).json()
  if (!reply.block) return reply.choices[0].message.content
  process.on('SIGTERM', () => {})
  await new Promise((resolve) => setTimeout(resolve, 200))
  for (;;);
}`

function files(suite, prompt) {
  const cases = Array.from({ length: CASES }, (_, n) => ({ question: `q${n}` }))
  const top = { concurrency: CONCURRENCY }
  const settings = { checks: [{ 'starts-with': 'yes' }], cases: 'cases.json', ...suite }
  return { ...yesSuite({ cases: 0, top, prompt, suite: settings }), 'cases.json': cases, 'app.mjs': APP }
}

function lastRefUpdate(origin) {
  const refs = readdirSync(join(origin, 'refs'), { recursive: true })
  return Math.round(Math.max(...refs.map((ref) => statSync(join(origin, 'refs', ref)).mtimeMs)))
}

/** Cancels as the runner does, once `moment` has come. With PROMPTGATE_CASES, prints how long the job then took. */
async function cancelled(name, github, event, moment, env = {}) {
  const temp = temporaryFolder()
  const { child, finished } = github.start(event, { env: { TMPDIR: temp, ...env } })
  await Promise.race([moment, finished])
  const at = Date.now()
  child.kill('SIGINT')
  const job = await finished
  if (process.env.PROMPTGATE_CASES) {
    const saved = lastRefUpdate(github.origin) - at
    console.log(`${name}: ${saved > 0 ? `saved after ${saved} ms, ` : ''}ended after ${Date.now() - at} ms`)
  }
  expect(job.stdout + job.stderr).not.toMatch(STACK_TRACE)
  expect([job.code, job.outputs.verdict]).toEqual([3, 'incomplete'])
  expect([...(await strayProcesses(job.workspace)), ...readdirSync(temp)]).toEqual([])
  return job
}

const TARGET = { variants: { app: { target: { module: 'app.mjs', 'depends-on': ['app.mjs'] } } } }
const SITUATIONS = {
  'a push, while answers stream in': { late: ({ user }) => answerTo(user) },
  'a push, while the provider stalls': { late: () => NEVER },
  'a push, while it sits out a rate limit': { late: () => ({ status: 429, headers: { 'retry-after': '100' } }) },
  "a push, while the user's code blocks": { suite: TARGET, late: () => ({ body: { block: true } }) },
  'a pull request, while the provider stalls': { pull: true, late: () => NEVER },
}

test.each(Object.keys(SITUATIONS))('cancelling %s, keeps the answers', async (name) => {
  const { suite, late, pull } = SITUATIONS[name]
  let left = Infinity
  let reached = () => {}
  const moment = new Promise((resolve) => {
    reached = resolve
  })
  const model = await modelServer(async (request) => {
    if (--left >= 0) return answerTo(request.user)
    // The last few calls never end, so that even a small run is still going when the signal comes.
    if (left < (ANSWERED - CASES) / 2) return NEVER
    setTimeout(reached, suite ? 400 : 0)
    return late(request)
  })
  const github = await fakeGitHub(files(suite), { env: model.env })
  if (pull) expect((await github.run(github.pushed('main'))).code).toBe(0)
  const event = pull ? github.openPullRequest({ 'prompt.md': 'Please say yes.' }).opened() : github.pushed('main')

  left = ANSWERED
  await cancelled(name, github, event, moment)
  left = Infinity
  const again = await github.run(event, { attempt: 2 })

  expect(again.code).toBe(0)
  expect(again.result.calls.made).toBeGreaterThan(0)
  expect(again.result.calls.made).toBeLessThanOrEqual(CASES - ANSWERED + CONCURRENCY)
})

test('a job that is cancelled while the git remote stalls does not sit out its timeouts', async () => {
  const model = await modelServer(() => 'yes')
  const github = await fakeGitHub(yesSuite(), { env: model.env, http: true })
  const event = github.pushed('main')
  const server = new URL(git(github.checkOut(event), 'remote', 'get-url', 'origin')).origin
  const proxy = await faultyProxy(server, { authorization: `Basic ${btoa(`x:${TOKEN}`)}` })
  const moment = new Promise((resolve) => {
    proxy.next = () => resolve() ?? { kind: 'stall' }
  })
  const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: `url.${proxy.url}.insteadOf`, GIT_CONFIG_VALUE_0: server }

  const job = await cancelled('a push, while the git remote stalls', github, event, moment, env)

  expect(job.summary).toContain('not stored')
  expect(job.summary).not.toContain('no reply for 20 s')
})
