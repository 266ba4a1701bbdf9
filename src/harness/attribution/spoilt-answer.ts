import type { Answer } from '../../core/answer.js'
import { type Json, mapValues, parseJson } from '../../text/json.js'

function wrong(value: Json): Json {
  if (typeof value === 'string') return '?'
  if (typeof value === 'boolean') return !value
  if (typeof value === 'number') return value === 0 ? 1 : 0
  if (value === null) return value
  return Array.isArray(value) ? value.map(wrong) : mapValues(value, wrong)
}

/** A wrong answer of the same shape, so that the code that reads it goes on. */
export function spoilt(answer: Answer): Answer {
  const json = parseJson(answer.text.replace(/^\s*```\w*|```\s*$/g, ''))
  const toolCalls = answer.toolCalls?.map((call) => ({ ...call, arguments: wrong(call.arguments) }))
  return { ...answer, text: json === undefined ? '?' : JSON.stringify(wrong(json)), toolCalls }
}
