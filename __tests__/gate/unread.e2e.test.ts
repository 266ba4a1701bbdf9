import { expect, test } from 'vitest'
import { ConfigError } from '../../src/core/errors.js'
import { yesSuite } from '../support/suites.js'
import { repositoryWith, spoiling } from './story.js'

/** The verdict, or the message of the config error. */
async function outcomeOf(base, changes) {
  try {
    return (await (await repositoryWith(base)).pullRequest(changes)).verdict
  } catch (error) {
    if (error instanceof ConfigError) return `config error: ${error.message}`
    throw error
  }
}

const call = { id: 'call_1', type: 'function', function: { name: 'refund', arguments: '{}' } }

test.each([
  ["OpenAI's message", { role: 'assistant', content: null, tool_calls: [call] }],
  ["Anthropic's message", { role: 'assistant', content: [{ type: 'tool_use', id: 't1', name: 'refund', input: {} }] }],
])('not-tool-call does not pass a target that returns that call as %s', async (_, returned) => {
  const variants = { app: { target: { module: 'app.mjs', 'depends-on': ['app.mjs'] } } }
  const suite = { variants, checks: [{ 'not-tool-call': 'refund' }], cases: [{ id: 'one', question: 'Hello' }] }
  const base = { 'promptgate.yaml': { suites: { main: suite } }, 'app.mjs': "export default () => 'Hello'" }
  const outcome = await outcomeOf(base, { 'app.mjs': `export default () => (${JSON.stringify(returned)})` })
  expect(outcome).toBe('incomplete')
})

const checks = [{ regex: 'yes|no' }]

test.each([
  ['expected_output', 'cases.csv', 'question,expected_output\nq0,yes\nq1,yes\n'],
  ['Expected Answer', 'cases.csv', 'question,Expected Answer\nq0,yes\nq1,yes\n'],
  ['expected_output', 'cases.json', [{ question: 'q1', expected_output: 'yes' }]],
])('%s in %s, which nothing reads, is an error that names it', async (name, file, content) => {
  const base = { ...yesSuite({ suite: { cases: file, checks } }), [file]: content }
  const named = new RegExp(`^config error: .*${name.replace(' ', '.')}`, 'is')
  expect(await outcomeOf(base, { 'prompt.md': spoiling(1) })).toMatch(named)
})

test('such a column is in order when a check reads it', async () => {
  const suite = { cases: 'cases.csv', checks: [{ equals: '{{ expected_output }}' }] }
  const base = { ...yesSuite({ suite }), 'cases.csv': 'question,expected_output\nq0,yes\nq1,yes\n' }
  expect(await outcomeOf(base, { 'prompt.md': spoiling(1) })).toBe('fail')
})

test('an .xlsx in the cases folder is an error that names it', async () => {
  const base = {
    ...yesSuite({ suite: { cases: 'cases' } }),
    'cases/few.json': [{ question: 'q0', expected: 'yes' }],
    'cases/most.xlsx': Buffer.from('PK\u0003\u0004'),
  }
  expect(await outcomeOf(base, { 'prompt.md': spoiling(1) })).toMatch(/^config error: .*most\.xlsx/s)
})
