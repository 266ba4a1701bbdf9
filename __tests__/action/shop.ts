import { fakeGitHub } from '../support/github.js'
import { modelServer } from '../support/model-server.js'
import { jsonl } from '../support/project.js'

export const ACCEPT = 'promptgate:accept'
export const WORDS = ['apple', 'banana', 'cherry', 'damson']

// Without repeats, so that a story's count of calls shows what was reused.
export const config = (extra = '', model = 'openai:test-model') => `suites:
  shop:
    model: ${model}
    variants:
      current:
        system: { file: prompt.md }
        user: "{{ word }}"
    cases: cases.jsonl
${extra}
repeat-budget: { calls: 0 }
`

export const cases = (words) => jsonl(words.map((word) => ({ id: word, word, expected: word.toUpperCase() })))

/** A prompt on which the model gets these words wrong. */
export const breaking = (...words) => ({ 'prompt.md': `Shout the word. Spoil: ${words.join(' ')}\n` })
export const reworded = (wording = 'Loudly.') => ({ 'prompt.md': `Shout the word. ${wording}\n` })

export const shopFiles = (words = WORDS) => ({
  'promptgate.yaml': config(),
  'prompt.md': 'Shout the word.\n',
  'cases.jsonl': cases(words),
})

export function shout({ system, user }) {
  return system.split(/\s+/).includes(user) ? `spoilt ${user}` : user.toUpperCase()
}

/** A repo whose main has a stored baseline. Each `run` also gives the `calls` that the model's server saw. */
export async function shop({
  files = shopFiles(),
  reply = shout,
  http = false,
  baseline = true,
  inProcess = false,
} = {}) {
  const model = await modelServer(reply)
  const github = await fakeGitHub(files, { env: model.env, http })
  async function run(event, options) {
    const before = model.requests.length
    const job = await github.run(event, { inProcess, ...options })
    return { ...job, calls: model.requests.length - before }
  }
  if (baseline) {
    const { code, stdout, stderr } = await run(github.pushed('main'), { inProcess: true })
    if (code !== 0) throw new Error(`The first push failed:\n${stdout}${stderr}`)
  }
  return { github, model, run }
}

/** The same, for a story whose jobs need not run through the bundle. */
export const shopInProcess = (options) => shop({ ...options, inProcess: true })

/** The first variant's cases that differ from the base, as `{ id: change }`. */
export function changes({ result }) {
  const differing = result.suites[0].variants[0].cases.filter(({ change }) => change !== 'same')
  return Object.fromEntries(differing.map(({ id, change }) => [id, change]))
}
