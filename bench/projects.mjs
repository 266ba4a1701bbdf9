import { dump } from 'js-yaml'
import { casesOf, jsonLines, MODEL, SYSTEMS, triageSuite, USER } from './triage.mjs'

export const configOf = (suite) => ({ 'promptgate.yaml': dump({ suites: { triage: suite } }) })

/** The files of the standard work, for this many calls. */
export const triageFiles = (calls, edit) => ({
  ...configOf(triageSuite(edit)),
  'cases.jsonl': jsonLines(casesOf(calls / 2)),
})

/** The same work as promptfoo spells it. */
export function promptfooFiles(calls, edit = '') {
  const messages = (system) => [
    { role: 'system', content: system + edit },
    { role: 'user', content: USER },
  ]
  const assert = [
    { type: 'is-json' },
    { type: 'javascript', value: 'JSON.parse(output).issue === context.vars.issue' },
    { type: 'contains', value: 'order_id' },
  ]
  const prompts = Object.entries(SYSTEMS).map(([name, system]) => [`${name}.json`, messages(system)])
  return {
    ...Object.fromEntries(prompts),
    'tests.jsonl': jsonLines(casesOf(calls / 2).map(({ id, ...vars }) => ({ description: id, vars }))),
    'promptfooconfig.yaml': dump({
      providers: [`openai:chat:${MODEL}`],
      prompts: prompts.map(([file]) => `file://${file}`),
      defaultTest: { assert },
      tests: 'file://tests.jsonl',
    }),
  }
}
