import type { Usage } from '../core/answer.js'
import { isJsonObject, type Json, type JsonObject } from '../text/json.js'
import { joinParts } from './formats/wire-format.js'
import type { WireRequest } from './wire-request.js'

/** Tokenizers split at these before they merge, so each is a token or more. Scripts without spaces go by threes. */
const PIECE = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]{1,3}|[\p{L}\p{M}]+|\p{N}{1,3}|\S(?=\s)/gu
/** Leaves room for a token that spans two pieces, as "don't" may. */
const MARGIN = 0.9
/** A shorter prompt fits any context in use, and a gap would be the chat template's doing. */
const FEWEST_TOKENS = 500

function contentsOf(request: WireRequest): (Json | undefined)[] {
  if (request.kind === 'model') return request.messages.map(({ content }) => content)
  if (request.kind === 'embedding') return [request.input]
  const { messages, input } = request.body
  return [messages ?? input].flat().map((item) => (isJsonObject(item) ? item.content : item))
}

/** Ollama cuts a prompt that exceeds its context, and shows that only in its count of tokens. Says so when it has. */
export function cutPrompt(request: WireRequest, body: JsonObject, usage: Usage | undefined): string | undefined {
  if (!usage?.input || (request.model.provider !== 'ollama' && body.system_fingerprint !== 'fp_ollama'))
    return undefined
  const text = contentsOf(request)
    .map((content) => (typeof content === 'string' ? content : joinParts(content, 'text')))
    .join(' ')
  const least = Math.floor((text.match(PIECE)?.length ?? 0) * MARGIN)
  if (least < FEWEST_TOKENS || usage.input >= least) return undefined
  return (
    `read only ${usage.input} tokens of a prompt that has at least ${least}. ` +
    "Start the server with a larger OLLAMA_CONTEXT_LENGTH, or raise the model's num_ctx."
  )
}
