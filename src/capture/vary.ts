import type { CapturedRequest } from '../core/request.js'
import { asObject, asObjects } from '../providers/formats/wire-format.js'
import type { Json, JsonObject } from '../text/json.js'

const TURNS = { chat: 'messages', messages: 'messages', responses: 'input', gemini: 'contents' }

const isResult = (part: JsonObject) => part.type === 'tool_result' || 'functionResponse' in part

/** Anthropic and Gemini send a tool's result as the user's turn. Gemini's turns are the user's unless they say otherwise. */
function isUsers({ role, content, parts }: JsonObject): boolean {
  return (role ?? (parts && 'user')) === 'user' && !asObjects(content ?? parts).some(isResult)
}

function withSuffix(content: Json | undefined, suffix: string): Json {
  if (typeof content === 'string') return content + suffix
  const parts = Array.isArray(content) ? content : []
  const at = parts.findLastIndex((part) => typeof asObject(part).text === 'string')
  const part = asObject(parts[at])
  return at < 0 ? (content ?? null) : parts.with(at, { ...part, text: `${part.text}${suffix}` })
}

/**
 * The request with `suffix` after the text of the last user message, and with `seed` in place of its own if it has one.
 * A tool's result is no user message, so every turn of a tool loop is varied alike. One that ends in a prefill stays.
 */
export function varyCaptured(
  request: CapturedRequest,
  { suffix, seed }: { suffix: string; seed: number },
): CapturedRequest {
  if (request.format === 'embeddings') return request
  const field = TURNS[request.format]
  const body = { ...request.body }
  const turns = body[field]
  if (Array.isArray(turns)) {
    const last = asObject(turns.at(-1))
    if (last.role === 'assistant' || last.role === 'model') return request
    const at = turns.findLastIndex((turn) => isUsers(asObject(turn)))
    const [turn, key] = [asObject(turns[at]), request.format === 'gemini' ? 'parts' : 'content']
    if (at >= 0) body[field] = turns.with(at, { ...turn, [key]: withSuffix(turn[key], suffix) })
  } else if (typeof turns === 'string') body[field] = turns + suffix

  const config = asObject(body.generationConfig)
  if (typeof body.seed === 'number') body.seed = seed
  if (typeof config.seed === 'number') body.generationConfig = { ...config, seed }
  return { ...request, body }
}
