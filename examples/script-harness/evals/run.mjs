import { appendFileSync, readFileSync } from 'node:fs'
import { triage } from '../triage.mjs'

const cases = JSON.parse(readFileSync(new URL('cases.json', import.meta.url), 'utf8'))
let total = 0

for (const { id, input, expected } of cases) {
  const output = await triage(input)
  const passed = output === expected
  total += Number(passed)
  // These two lines are all that promptgate needs.
  if (process.env.PROMPTGATE_RESULTS)
    appendFileSync(process.env.PROMPTGATE_RESULTS, `${JSON.stringify({ id, passed, input, output })}\n`)
}

console.log(`${total} of ${cases.length} passed`)
