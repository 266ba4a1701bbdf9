import { z } from 'zod'
import { isAllCaptured, type ToolCall } from '../../core/answer.js'
import type { CheckFinding, CheckInput } from '../../core/case.js'
import { CallError, ConfigError } from '../../core/errors.js'
import type { ModelCall } from '../../core/request.js'
import type { JsonObject } from '../../text/json.js'
import { didYouMean } from '../../text/suggest.js'
import { filledText, jsonObject, noArgument } from '../definition/arguments.js'
import { type CheckContext, type CheckType, checkType, fail, pass } from '../definition/check-type.js'
import { type Leniency, mismatch } from '../matching/mismatch.js'
import { quote, quoteList } from '../matching/quote.js'
import { schemaTest } from './json-schema.js'
import { offeredTools } from './offered-tools.js'
import { leniencyShape } from './structure.js'

function findToolCall(
  calls: ToolCall[],
  wanted: Leniency & { name?: string; arguments?: JsonObject },
  whenBroken: (reason: string) => CheckFinding,
): CheckFinding {
  const { name } = wanted
  const findings = calls
    .filter((call) => name === undefined || call.name === name)
    .map((call) => {
      const fact = `calls ${quote(call.name)}`
      if (typeof call.arguments === 'string') return whenBroken(`${fact} with broken JSON: ${quote(call.arguments)}`)
      const wrong = wanted.arguments && mismatch(wanted.arguments, call.arguments, wanted)
      return wrong ? fail(`${fact}, but ${wrong}`) : pass(fact)
    })
  const others = calls.length > 0 ? `, but ${quoteList(calls.map((call) => call.name))}` : ''
  const absent = name === undefined ? 'calls no tool' : `does not call ${quote(name)}${others}`
  return findings.find((finding) => finding.passed) ?? findings[0] ?? fail(absent)
}

const REMEDY =
  'Your code can also return its tool calls in the answer, to be checked with "contains", "json" or your own code.'

function refuseUncheckable(name: string | undefined, { tools, blindToTools }: CheckContext): void {
  if (blindToTools !== undefined) {
    throw new ConfigError(
      `the variant "${blindToTools}" has "capture: false", so promptgate cannot see its tool calls. ${REMEDY}`,
    )
  }
  if (name === undefined || !tools || tools.includes(name)) return
  const listed = tools.length > 0 ? ` Its tools are: ${tools.join(', ')}.` : ' Give it "tools".'
  throw new ConfigError(`no variant of this suite offers a tool "${name}".${didYouMean(name, tools) || listed}`)
}

/** For a target, those of all its model calls. */
function callsIn({ answer, steps }: CheckInput): ToolCall[] {
  if (steps.at(-1)?.request.kind !== 'target') return answer.toolCalls ?? []
  if (answer.captured && isAllCaptured(answer)) return answer.captured.toolCalls
  // Such a check could miss a call, and its negation would pass anything.
  throw new CallError(
    'check',
    `Tool calls cannot be checked, as this target made no model call for the case, or one that was not captured. Give the check only to cases that reach a model. ${REMEDY}`,
  )
}

/** How the first tool call that does not fit the request's tools is wrong. */
export async function faultOfCalls({ request, answer }: ModelCall): Promise<string | undefined> {
  if (request.kind !== 'model' && request.kind !== 'captured')
    throw new Error('it knows only the tools that are offered to a model.')
  const tools = offeredTools(request.kind === 'model' ? request.model : { params: request.body })
  for (const call of answer.toolCalls ?? []) {
    const fact = `calls ${quote(call.name)}`
    const tool = tools.find(({ name }) => name === call.name)
    if (!tool) return `${fact}, which is not offered`
    if (typeof call.arguments === 'string') return `${fact} with broken JSON: ${quote(call.arguments)}`
    const fault = await schemaTest(tool.parameters)([call.arguments], JSON.stringify(call.arguments).length)
    if (fault) return `${fact} with input that ${fault}`
  }
  return undefined
}

async function validateCalls(input: CheckInput): Promise<CheckFinding> {
  const { answer, steps } = input
  const [calls, step] = [callsIn(input), steps.at(-1)]
  const fault = answer.captured ? answer.captured.toolFault : step && (await faultOfCalls({ ...step, answer }))
  if (fault) return fail(fault)
  return calls.length > 0 ? pass('makes valid tool calls') : fail('calls no tool')
}

export const toolChecks = (): Record<string, CheckType> => ({
  'tool-call': checkType(
    () => ({
      argument: z
        .union([noArgument(), filledText()], 'must be the name of the tool, with "arguments" as a key beside it')
        .optional(),
      arguments: jsonObject().optional(),
      ...leniencyShape(),
    }),
    (settings, context, forbids) => {
      const name = typeof settings.argument === 'string' ? settings.argument : undefined
      refuseUncheckable(name, context)
      const wanted = { ...settings, name, lookalikes: forbids }
      // A botched call of a forbidden tool is still a call of it.
      return { run: (input) => findToolCall(callsIn(input), wanted, forbids ? pass : fail) }
    },
  ),

  'valid-tool-calls': checkType(
    () => ({ argument: noArgument() }),
    () => ({ run: validateCalls }),
  ),
})
