import type { Answer, Usage } from '../../core/answer.js'
import type { JsonObject } from '../../text/json.js'
import { asCount, asObject, asObjects, asText, readToolCall, type WireFormat } from './wire-format.js'

const firstCandidate = (body: JsonObject) => asObjects(body.candidates).find(({ index }) => !index) ?? {}
const partsIn = (body: JsonObject) => asObjects(asObject(firstCandidate(body).content).parts)

/** Gemini's own format. Only applications write it, so it is only read. */
export const gemini: Pick<WireFormat, 'name' | 'read' | 'stream'> = {
  name: 'Gemini',

  read(body) {
    if (!body.candidates && !body.promptFeedback) return undefined
    const parts = partsIn(body)
    const textOf = (isThought: boolean) =>
      parts.map((part) => (Boolean(part.thought) === isThought ? asText(part.text) : '')).join('')
    const calls = asObjects(parts.map((part) => part.functionCall ?? null))
    return {
      text: textOf(false),
      toolCalls: calls.length > 0 ? calls.map(({ id, name, args }) => readToolCall(id, name, args)) : undefined,
      reasoning: textOf(true) || undefined,
      stop: stopOf(body),
      usage: usageOf(asObject(body.usageMetadata)),
    }
  },

  stream(onDelta) {
    const parts: JsonObject[] = []
    let whole: JsonObject = {}
    let finishReason = ''
    return {
      add(event) {
        if (event === 'done') return
        whole = { ...whole, ...event }
        finishReason ||= asText(firstCandidate(event).finishReason)
        parts.push(...partsIn(event))
        for (const part of partsIn(event)) onDelta(asText(part.text), part.thought ? 'reasoning' : 'text')
      },
      body: () =>
        finishReason || isBlocked(whole) ? { ...whole, candidates: [{ finishReason, content: { parts } }] } : undefined,
    }
  },
}

const isBlocked = (body: JsonObject) => Boolean(asObject(body.promptFeedback).blockReason)

function stopOf(body: JsonObject): Answer['stop'] {
  const reason = asText(firstCandidate(body).finishReason) || 'STOP'
  if (reason === 'MAX_TOKENS') return 'truncated'
  return reason === 'STOP' && !isBlocked(body) ? 'end' : 'filtered'
}

function usageOf(usage: JsonObject): Usage | undefined {
  const input = asCount(usage.promptTokenCount)
  if (input === undefined) return undefined
  const reasoning = asCount(usage.thoughtsTokenCount)
  const output = (asCount(usage.candidatesTokenCount) ?? 0) + (reasoning ?? 0)
  return { input, output, cachedInput: asCount(usage.cachedContentTokenCount), reasoning }
}
