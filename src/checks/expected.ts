import type { Check, Finding } from '../core/check.js'
import { canonicalJson, type Json } from '../core/json.js'
import { fail, pass } from './check-type.js'
import { readJson } from './json-in-text.js'
import { type Leniency, mismatch, spells } from './mismatch.js'
import { quote } from './quote.js'

const AS_EXPECTED = 'is as expected'

/** Holds the JSON in an answer against the wanted value. */
export function matchJson(wanted: Json, output: string, leniency: Leniency): Finding {
  const reading = readJson(output)
  const reason = 'problem' in reading ? reading.problem : mismatch(wanted, reading.exact, leniency)
  return reason === undefined ? pass(AS_EXPECTED) : fail(reason)
}

function match(expected: Json, output: string, leniency: Leniency): Finding {
  if (typeof expected === 'object' && expected !== null) return matchJson(expected, output, leniency)
  const [wanted, given] = [String(expected).trim(), output.trim()]
  const matches =
    wanted === given ||
    (typeof expected !== 'string' && (spells(given, expected) || matchJson(expected, output, leniency).passed))
  return matches ? pass(AS_EXPECTED) : fail(`should be ${quote(wanted)}, not ${quote(given)}`)
}

/** The check behind a case's `expected`, which is data and never a template. */
export function expectedCheck(expected: Json, leniency: Pick<Leniency, 'untyped'> = {}): Check {
  return {
    name: 'expected',
    weight: 1,
    definition: `expected: ${canonicalJson(expected)}`,
    acceptsEmpty: typeof expected === 'string' && expected.trim() === '',
    run: ({ output }) => match(expected, output, leniency),
  }
}
