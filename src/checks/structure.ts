import { z } from 'zod'
import type { ToolCall } from '../core/answer.js'
import type { Finding } from '../core/check.js'
import type { Json, JsonObject } from '../core/json.js'
import { amount, filledText, flag, jsonObject, noArgument } from './arguments.js'
import { type CheckType, checkType, fail, pass } from './check-type.js'
import { expectedCheck, matchJson } from './expected.js'
import { readJson } from './json-in-text.js'
import { type Leniency, mismatch } from './mismatch.js'
import { quote, quoteList } from './quote.js'

const NOT_BARE = { fence: 'has its JSON inside a code fence', text: 'has text around its JSON' }

const leniencyShape = () => ({ tolerance: amount().optional(), unordered: flag(), 'ignore-case': flag() })

function leniencyOf(settings: Leniency & { 'ignore-case'?: boolean }): Leniency {
  return { tolerance: settings.tolerance, unordered: settings.unordered, ignoreCase: settings['ignore-case'] }
}

function findToolCall(
  calls: ToolCall[],
  wanted: { name?: string; arguments?: JsonObject; leniency: Leniency },
  whenBroken: (reason: string) => Finding,
): Finding {
  const { name } = wanted
  const findings = calls
    .filter((call) => name === undefined || call.name === name)
    .map((call) => {
      const fact = `calls ${quote(call.name)}`
      if (typeof call.arguments === 'string') return whenBroken(`${fact} with broken JSON: ${quote(call.arguments)}`)
      const wrong = wanted.arguments && mismatch(wanted.arguments, call.arguments, wanted.leniency)
      return wrong ? fail(`${fact}, but ${wrong}`) : pass(fact)
    })
  const others = calls.length > 0 ? `, but ${quoteList(calls.map((call) => call.name))}` : ''
  const absent = name === undefined ? 'calls no tool' : `does not call ${quote(name)}${others}`
  return findings.find((finding) => finding.passed) ?? findings[0] ?? fail(absent)
}

export const structureChecks = (): Record<string, CheckType> => ({
  json: checkType(
    () => ({ argument: noArgument(), strict: flag() }),
    ({ strict }) => ({
      run({ output }) {
        const reading = readJson(output)
        if ('problem' in reading) return fail(reading.problem)
        return strict && reading.wrapping !== 'none' ? fail(NOT_BARE[reading.wrapping]) : pass('has valid JSON')
      },
    }),
  ),

  expected: checkType(
    () => ({ argument: z.unknown().refine((value) => value !== undefined) }),
    ({ argument }) => expectedCheck(argument as Json),
    ['argument'],
  ),

  fields: checkType(
    () => ({
      argument: z.union([z.array(z.unknown()), jsonObject()], 'must be a mapping or a list'),
      ...leniencyShape(),
    }),
    (settings) => {
      const leniency = leniencyOf(settings)
      return { run: ({ output }) => matchJson(output, () => settings.argument as Json, leniency) }
    },
  ),

  'tool-call': checkType(
    () => ({
      argument: z.union([noArgument(), filledText()]).optional(),
      arguments: jsonObject().optional(),
      ...leniencyShape(),
    }),
    (settings) => {
      const name = typeof settings.argument === 'string' ? settings.argument : undefined
      const leniency = leniencyOf(settings)
      const wanted = { name, arguments: settings.arguments, leniency }
      return {
        run: ({ answer }) => findToolCall(answer.toolCalls ?? [], wanted, fail),
        // A botched call of a forbidden tool is still a call of it.
        forbidden: ({ answer }) => findToolCall(answer.toolCalls ?? [], wanted, pass),
      }
    },
  ),
})
