import { z } from 'zod'
import type { Json } from '../core/json.js'
import { amount, filledText, flag, jsonObject, noArgument } from './arguments.js'
import { type CheckType, checkType, fail, pass } from './check-type.js'
import { expectedCheck, matchJson } from './expected.js'
import { readJson } from './json-in-text.js'
import { type Leniency, mismatch } from './mismatch.js'
import { quote, quoteList } from './quote.js'

const NOT_BARE = { fence: 'has its JSON inside a ``` code fence', text: 'has text around its JSON' }

const leniencyShape = () => ({ tolerance: amount().optional(), unordered: flag(), 'ignore-case': flag() })

function leniencyOf(settings: Leniency & { 'ignore-case'?: boolean }): Leniency {
  return { tolerance: settings.tolerance, unordered: settings.unordered, ignoreCase: settings['ignore-case'] }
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
      return { run: ({ output }) => matchJson(settings.argument as Json, output, leniency) }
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
      return {
        run({ answer: { toolCalls = [] } }) {
          let closest: string | undefined
          for (const call of toolCalls) {
            if (name !== undefined && call.name !== name) continue
            const calls = `calls ${quote(call.name)}`
            if (typeof call.arguments === 'string') {
              closest ??= `${calls} with broken JSON: ${quote(call.arguments)}`
              continue
            }
            const wrong = settings.arguments && mismatch(settings.arguments, call.arguments, leniency)
            if (!wrong) return pass(calls)
            closest ??= `${calls}, but ${wrong}`
          }
          const called = toolCalls.length > 0 ? quoteList(toolCalls.map((call) => call.name)) : 'no tool'
          return fail(closest ?? `calls ${called}${name === undefined ? '' : `, not ${quote(name)}`}`)
        },
      }
    },
  ),
})
