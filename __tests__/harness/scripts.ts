import { repositoryWith } from '../gate/story.js'
import { jsonl } from '../support/project.js'

export const casesFile = (ns) => ({ 'cases.jsonl': jsonl(ns.map((n) => ({ id: `c${n}`, question: `Is q${n} so?` }))) })

/** An eval script. `body` has `cases`, `ask(question)`, `grade(case)`, which gives a whole row, and `write(rows)`. */
export const script = (body = 'for (const one of cases) write([await grade(one)])') => ({
  'run.mjs': `import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
const cases = readFileSync('cases.jsonl', 'utf8').trim().split('\\n').map((line) => JSON.parse(line))
async function ask(content, system = readFileSync('prompt.md', 'utf8')) {
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY, 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'test-model', messages: [{ role: 'system', content: system }, { role: 'user', content }] }),
  })
  return (await response.json()).choices[0].message.content
}
async function grade({ id, question }) {
  const output = await ask(question)
  return { id, passed: output === 'yes', input: question, output }
}
const write = (rows) => appendFileSync(process.env.PROMPTGATE_RESULTS, rows.map((row) => JSON.stringify(row) + '\\n').join(''))
${body}
`,
})

export const harnessConfig = (harness = {}, suite = {}) => ({
  'promptgate.yaml': { suites: { evals: { harness: { command: 'node run.mjs', ...harness }, ...suite } } },
})

/** A repository with a stored baseline. Each pull request's report also has the `calls` that the model's server saw. */
export async function harnessRepository(files, reply, env = {}) {
  let calls = 0
  const repository = await repositoryWith({ 'prompt.md': 'Say yes.', ...files }, (request) => {
    calls++
    return reply(request)
  })
  const baseline = await repository.storeBaseline(env)
  return {
    baseline,
    async pullRequest(changes, more = {}) {
      calls = 0
      const report = await repository.pullRequest(changes, { ...env, ...more })
      return { ...report, calls, errors: report.result.grounds.map(({ message }) => message).join('\n') }
    },
  }
}
