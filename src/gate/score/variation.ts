import { hash } from 'node:crypto'
import type { Message, Request } from '../../core/request.js'
import { isJsonObject, type Json } from '../../text/json.js'

const BLANKS = ' \n\t '
const LENGTH = 8

export const isVariable = (request: Request): boolean => request.kind === 'model'

/** A part that is marked for the vendor's cache must keep its bytes. */
const isOpenText = (part: Json) => isJsonObject(part) && typeof part.text === 'string' && !part.cache_control

function withSuffix(content: Message['content'], suffix: string): Message['content'] {
  if (typeof content === 'string') return content + suffix
  const last = content.findLastIndex(isOpenText)
  return content.map((part, at) => (at === last && isJsonObject(part) ? { ...part, text: part.text + suffix } : part))
}

/**
 * The same request in other bytes: blank space after the last user message, and another `seed` where there is one.
 * That is past any prefix that a vendor caches. docs/verdict.md has the measurements behind the choice.
 */
export function variationOf(name: string): (request: Request) => Request {
  const drawn = hash('sha256', name, 'buffer')
  const suffix = [...drawn.subarray(0, LENGTH)].map((byte) => BLANKS[byte % BLANKS.length]).join('')
  const seed = drawn.readUInt32BE(LENGTH) >>> 1
  return (request) => {
    if (request.kind !== 'model') return request
    const last = request.messages.findLastIndex(({ role }) => role === 'user')
    const messages = request.messages.map((message, at) =>
      at === last ? { ...message, content: withSuffix(message.content, suffix) } : message,
    )
    const { model } = request
    return {
      ...request,
      messages,
      model: 'seed' in model.params ? { ...model, params: { ...model.params, seed } } : model,
    }
  }
}
