import type { Answer } from '../../core/answer.js'
import { recordBody, replayBody } from '../../providers/recorded-reply.js'
import { inJson } from '../../secrets/environment.js'
import { type Json, mapValues, parseJson } from '../../text/json.js'

function wrong(value: Json): Json {
  if (typeof value === 'string') return '?'
  if (typeof value === 'boolean') return !value
  if (typeof value === 'number') return value === 0 ? 1 : 0
  if (value === null) return value
  return Array.isArray(value) ? value.map(wrong) : mapValues(value, wrong)
}

/** The reply with a wrong text of the same shape, so that the code that reads it goes on. */
export function spoilt(answer: Answer): Answer {
  const { reply, text } = answer
  if (!reply || text === '') return answer
  const json = parseJson(text.replace(/^\s*```\w*|```\s*$/g, ''))
  const other = json === undefined ? '?' : JSON.stringify(wrong(json))
  // A stream's text is among `texts`, in one piece.
  const body = replayBody({ ...reply, texts: reply.texts.map((one) => (one === text ? other : one)) })
  return {
    ...answer,
    reply: { ...reply, ...recordBody(body.replaceAll(`"${inJson(text)}"`, () => `"${inJson(other)}"`)) },
  }
}
