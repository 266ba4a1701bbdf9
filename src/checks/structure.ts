import { z } from 'zod'
import type { ToolCall } from '../core/answer.js'
import type { Finding } from '../core/check.js'
import { canonicalJson, type Json, type JsonObject } from '../core/json.js'
import { amount, filledText, flag, jsonObject, noArgument } from './arguments.js'
import { type CheckType, checkType, fail, pass } from './check-type.js'
import { expectedCheck, matchJson } from './expected.js'
import { jsonToCheck } from './json-in-text.js'
import { type Leniency, mismatch } from './mismatch.js'
import { quote, quoteJson, quoteList } from './quote.js'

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
    () => ({ argument: noArgument(), strict: flag(), 'any-object': flag(), is: z.json().optional() }),
    ({ is, ...settings }) => ({
      run({ output }) {
        const found = jsonToCheck(output, settings)
        if ('problem' in found) return fail(found.problem)
        if (is === undefined) return pass('has valid JSON')
        return found.values.some((value) => canonicalJson(value) === canonicalJson(is))
          ? pass(`is ${quoteJson(is)}`)
          : fail(`should be ${quoteJson(is)}, not ${quoteJson(found.values[0] ?? null)}`)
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
