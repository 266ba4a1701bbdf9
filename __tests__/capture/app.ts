import { shop } from '../action/shop.js'
import { programsPath } from '../code/support.js'

const WORDS = ['apple', 'banana', 'cherry']

export const configFor = (target, suite = {}, top = {}) => ({
  ...top,
  suites: {
    app: {
      variants: { app: { target } },
      cases: WORDS.map((word) => ({ id: word, word, expected: word.toUpperCase() })),
      ...suite,
    },
  },
})

/** Like the vendors' clients, it does not start without a key. */
export const CLIENT = `const key = process.env.OPENAI_API_KEY
if (!key) throw new Error('The key is missing.')
export async function chat(system, user, model = 'gpt-6-luna') {
  const body = JSON.stringify({ model, messages: [{ role: 'system', content: system }, { role: 'user', content: user }] })
  const headers = { authorization: 'Bearer ' + key }
  const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', headers, body })
  return (await reply.json()).choices[0].message.content
}`

export const pipeline = (ending = '') => `import { readFileSync } from 'node:fs'
import { chat } from './client.mjs'
export default async ({ word }) => {
  const checked = await chat('Check.', await chat('Read.', word))
  return (await chat(readFileSync('prompts/last.md', 'utf8'), checked))${ending}
}`

/** It shouts what it is sent, and in the last step spoils each word that its prompt names. */
function reply({ system, user }) {
  return system.includes(user.toLowerCase()) ? `spoilt ${user}` : user.toUpperCase()
}

/** A repository whose application makes three calls for each of three cases, with a stored baseline. */
export async function pipelineApp(config, files = {}, options = {}) {
  const all = { 'app/client.mjs': CLIENT, 'app/main.mjs': pipeline(), 'prompts/last.md': 'Be brief.\nShout.\n' }
  const world = await shop({
    files: { 'promptgate.yaml': config, ...all, ...files },
    reply,
    baseline: false,
    ...options,
  })
  const run = (event, env) => world.run(event, { env: { PATH: programsPath, ...env } })
  return { ...world, run, first: await run(world.github.pushed('main')) }
}
