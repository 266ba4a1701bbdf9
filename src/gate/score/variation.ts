import { hash } from 'node:crypto'
import type { CapturedRequest, Message, Request } from '../../core/request.js'
import { asObject, asObjects } from '../../providers/formats/wire-format.js'
import type { Json, JsonObject } from '../../text/json.js'

const BLANKS = ' \n\t '
const LENGTH = 12
/** Chat templates such as Llama's trim a message, and would drop the blanks without this after them. */
const ZERO_WIDTH_SPACE = '\u200b'
const TURNS = { chat: 'messages', messages: 'messages', responses: 'input', gemini: 'contents' }

const isResult = (part: JsonObject) => part.type === 'tool_result' || 'functionResponse' in part

/** Anthropic and Gemini send a tool's result as the user's turn. Gemini's turns are the user's unless they say otherwise. */
function isUsers({ role, content, parts }: JsonObject): boolean {
  return (role ?? (parts && 'user')) === 'user' && !asObjects(content ?? parts).some(isResult)
}

function withSuffix(content: Json, suffix: string): Json {
  if (!Array.isArray(content)) return typeof content === 'string' ? content + suffix : content
  const at = content.findLastIndex((part) => typeof asObject(part).text === 'string')
  const part = asObject(content[at])
  // Text that is marked for the vendor's cache, with the case's own parts after it, is the shared prefix.
  const isShared = part.cache_control && at < content.length - 1
  return at < 0 || isShared ? content : content.with(at, { ...part, text: `${part.text}${suffix}` })
}

/** A tool's result is no user message, so every turn of a tool loop is varied alike. */
function afterLastUserText(turns: Json, suffix: string): Json {
  if (!Array.isArray(turns)) return withSuffix(turns, suffix)
  const at = turns.findLastIndex((turn) => isUsers(asObject(turn)))
  const turn = asObject(turns[at])
  const key = 'parts' in turn ? 'parts' : 'content'
  return at < 0 ? turns : turns.with(at, { ...turn, [key]: withSuffix(turn[key] ?? null, suffix) })
}

/**
 * The same request in other bytes: blank space after the last user message, and another `seed` where there is one.
 * That is past any prefix that a vendor caches. docs/verdict.md has the measurements behind the choice.
 */
export function variationOf(name: string): (request: Request) => Request {
  const drawn = hash('sha256', name, 'buffer')
  const suffix = [...drawn.subarray(0, LENGTH)].map((byte) => BLANKS[byte % BLANKS.length]).join('') + ZERO_WIDTH_SPACE
  const reseeded = (settings: JsonObject) =>
    typeof settings.seed === 'number' ? { ...settings, seed: drawn.readUInt32BE(LENGTH) >>> 1 } : settings

  function variedBody({ format, body }: CapturedRequest): JsonObject {
    if (format === 'embeddings') return body
    const varied = { ...reseeded(body) }
    const turns = body[TURNS[format]]
    if (turns) varied[TURNS[format]] = afterLastUserText(turns, suffix)
    if (body.generationConfig) varied.generationConfig = reseeded(asObject(body.generationConfig))
    return varied
  }

  return (request) => {
    if (request.kind === 'captured') return { ...request, body: variedBody(request) }
    if (request.kind !== 'model') return request
    const { model } = request
    const params = reseeded(model.params)
    const messages = afterLastUserText(request.messages as unknown as Json, suffix) as unknown as Message[]
    return { ...request, messages, model: params === model.params ? model : { ...model, params } }
  }
}
