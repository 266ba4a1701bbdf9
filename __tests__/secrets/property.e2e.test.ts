import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { seeds } from '../gate/property/seeds.js'
import { promptgate } from '../support/bundle.js'
import { fakeGitHub } from '../support/github.js'
import { completion, modelServer } from '../support/model-server.js'
import { jsonl, temporaryFolder } from '../support/project.js'
import { filesUnder, leaks, storedIn } from './everything.js'
import { planting } from './planting.js'

const MODEL_WAYS = {
  answer: (says) => says,
  refusal: (says) => ({ body: completion(null, { message: { refusal: says } }) }),
  tool: (says) => {
    const call = { id: 'a', type: 'function', function: { name: 'tell', arguments: JSON.stringify({ says }) } }
    return { body: completion(null, { message: { tool_calls: [call] }, finish: 'tool_calls' }) }
  },
  cut: (says) => ({ body: completion(says, { finish: 'length' }) }),
  rejected: (says) => ({ status: 400, body: { error: { message: says } } }),
  forbidden: (says) => ({ status: 403, body: { error: { message: says } } }),
  missing: (says) => ({ status: 404, body: says }),
}

const APP = `import { readFileSync } from 'node:fs'
export default ({ question }) => {
  if (readFileSync('prompt.md', 'utf8') === 'Before') return 'yes'
  const { way, says } = JSON.parse(readFileSync('../plan.json', 'utf8'))[question]
  console.log(says)
  console.error(says)
  if (way === 'rejected') throw new Error(says)
  if (way === 'forbidden' || way === 'missing') throw new Error('No.')
  return way === 'tool' ? { says } : says
}`

const config = (plan) => ({
  'promptgate.yaml': {
    suites: {
      main: {
        model: 'openai:test-model',
        variants: {
          prompt: { system: { file: 'prompt.md' }, user: '{{ question }}' },
          app: { target: { module: 'app.mjs', 'depends-on': ['prompt.md'] } },
        },
        checks: [{ javascript: '({ pass: output === "yes", reason: output.slice(9, 40) })' }],
        cases: 'cases.jsonl',
      },
    },
  },
  'app.mjs': APP.replace('../plan.json', plan),
})

test.each(seeds.slice(0, Math.ceil(seeds.length / 8)))('no secret or holdout text gets out: seed %i', async (seed) => {
  const { env, cases, pieces } = planting(seed, Object.keys(MODEL_WAYS))
  const plan = Object.fromEntries(cases.map((planned) => [planned.question, planned]))
  const model = await modelServer(({ system, user }) =>
    system === 'Before' ? 'yes' : MODEL_WAYS[plan[user].way](plan[user].says),
  )
  const files = {
    ...config(join(temporaryFolder({ 'plan.json': plan }), 'plan.json')),
    'prompt.md': 'Before',
    'cases.jsonl': jsonl(cases.map(({ id, question, holdout }) => ({ id, question, holdout, expected: 'yes' }))),
  }
  const github = await fakeGitHub(files, { env: { ...model.env, ...env } })
  const jobs = [await github.run(github.pushed('main'))]
  const pull = github.openPullRequest({ 'prompt.md': 'After' })
  // The second job reads what the first one stored.
  jobs.push(await github.run(pull.opened()), await github.run(pull.push({ 'README.md': 'More.' })))
  const reports = temporaryFolder()
  const flags = ['json', 'markdown', 'html', 'junit', 'raw-log'].flatMap((name) => [`--${name}`, join(reports, name)])
  const { workspace } = jobs[2]
  const local = await promptgate(workspace, ['run', '--fresh', ...flags], { ...model.env, ...env })
  const tried = await promptgate(workspace, ['try', 'c1'], { ...model.env, ...env })

  expect([...jobs, local].map(({ code }) => code === 0)).toEqual([true, false, false, false])
  expect(pull.comments()).toHaveLength(1)
  const printed = [...jobs, local, tried].map(({ stdout, stderr, summary }) => stdout + stderr + summary)
  const written = jobs.flatMap(({ outputs }) => ['result-file', 'html-file', 'junit-file'].map((name) => outputs[name]))
  const everything = {
    ...printed,
    ...Object.fromEntries(written.map((file) => [file, readFileSync(file, 'utf8')])),
    ...storedIn(github.origin),
    ...filesUnder(reports),
    ...filesUnder(join(workspace, '.promptgate')),
    api: JSON.stringify(github.api.requests),
  }
  expect(leaks(everything, pieces)).toEqual([])
})

/** Says what the plan has for a question, on every stream, and then fails or not. */
const TELLING = (plan) => `const plan = JSON.parse(require('node:fs').readFileSync(${JSON.stringify(plan)}, 'utf8'))
function tell(question) {
  const { way, says } = plan[question]
  console.log(says)
  console.error(says)
  if (way === 'rejected') throw new Error(says)
  return says
}`

/** Each gives a project in which `prompt.md` changes from "Before" to "After". */
const LONGER_WAYS = {
  'a chain, an embedding, a judge and a setup': ({ cases, plan }) => ({
    'promptgate.yaml': {
      suites: {
        main: {
          model: 'openai:test-model',
          judge: 'openai:judge',
          variants: {
            chain: {
              steps: [
                { name: 'first', system: { file: 'prompt.md' }, user: '{{ question }}' },
                { name: 'second', model: 'openai:echo', user: '{{ steps.first }}' },
              ],
            },
            app: { target: { module: 'app.mjs', 'depends-on': ['prompt.md'], setup: 'node setup.cjs' } },
          },
          checks: [{ similar: 'yes', model: 'openai:embedding' }, { rubric: 'Says yes.' }],
          cases: 'cases.jsonl',
        },
      },
    },
    'app.mjs': "export default () => 'no'",
    'setup.cjs': `${TELLING(plan)}
      for (const { question, holdout } of Object.values(plan)) if (!holdout) try { tell(question) } catch {}
      process.exit(1)`,
    'cases.jsonl': jsonl(cases.map(({ id, question, holdout }) => ({ id, question, holdout }))),
  }),
  "promptfoo's hooks and http provider": ({ cases, plan, url }) => {
    const messages = [
      { role: 'system', content: '{{prompt}}' },
      { role: 'user', content: '{{question}}' },
    ]
    const http = {
      url,
      method: 'POST',
      body: { messages },
      maxRetries: 0,
      transformResponse: 'json.choices[0].message.content.trim()',
    }
    return {
      'promptfooconfig.json': {
        prompts: ['file://prompt.md'],
        providers: [{ id: 'http', config: http }],
        extensions: ['file://hooks.cjs:hook'],
        tests: cases
          .filter(({ holdout }) => !holdout)
          .map(({ question }) => ({ vars: { question }, assert: [{ type: 'equals', value: 'yes' }] })),
      },
      'hooks.cjs': `${TELLING(plan)}
        exports.hook = (event, { test }) => { if (event === 'afterEach') throw new Error(tell(test.vars.question)) }`,
    }
  },
}

/** These repeat what they are sent, as a judge's reason and a server's error do. */
const REPEATERS = {
  echo: ({ user }) => user,
  judge: ({ user }) => JSON.stringify({ reason: user.slice(-300), pass: /^yes$/m.test(user) }),
  embedding: ({ body: { input } }) =>
    input.length > 1000
      ? { status: 400, body: { error: { message: `Too long: ${input}` } } }
      : { body: { data: [{ embedding: input === 'yes' ? [1, 0] : [0, 1] }] } },
}

test.each(
  seeds.slice(0, Math.ceil(seeds.length / 24)).flatMap((seed) => Object.keys(LONGER_WAYS).map((way) => [way, seed])),
)('nor through %s, in shards and after the merge: seed %i', async (way, seed) => {
  // A 403 or a 404 would end the model's calls before the later steps.
  const { env, cases, pieces } = planting(seed, ['answer', 'refusal', 'tool', 'cut', 'rejected'])
  const plan = Object.fromEntries(cases.map((planned) => [planned.question, planned]))
  const model = await modelServer((request) => {
    const { system, user, body } = request
    if (body.model in REPEATERS) return REPEATERS[body.model](request)
    return system === 'Before' ? 'yes' : MODEL_WAYS[plan[user].way](plan[user].says)
  })
  const project = LONGER_WAYS[way]({ cases, plan: join(temporaryFolder({ plan }), 'plan'), url: model.url })
  const github = await fakeGitHub({ ...project, 'prompt.md': 'Before' }, { env: { ...model.env, ...env } })
  const pull = github.openPullRequest({ 'prompt.md': 'After' })
  const opened = pull.opened()
  const jobs = [await github.run(opened, { inputs: { shard: '1/1' } })]
  const delivered = storedIn(github.origin)
  jobs.push(await github.run(opened, { inputs: { shards: '1' } }), await github.run(pull.merge()))

  expect(jobs[1].stdout).toContain('***')
  expect(jobs.map(({ code }) => code)).not.toContain(2)
  const written = jobs.flatMap(({ outputs }) => ['result-file', 'html-file', 'junit-file'].map((name) => outputs[name]))
  const everything = {
    ...jobs.map(({ stdout, stderr, summary }) => stdout + stderr + summary),
    ...Object.fromEntries(written.map((file) => [file, readFileSync(file, 'utf8')])),
    ...delivered,
    ...storedIn(github.origin),
    api: JSON.stringify(github.api.requests),
  }
  expect(leaks(everything, pieces)).toEqual([])
})
