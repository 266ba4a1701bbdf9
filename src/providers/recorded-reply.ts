import type { RecordedReply } from '../core/answer.js'
import type { CapturedRequest } from '../core/request.js'
import { inJson } from '../secrets/environment.js'
import { parseJson } from '../text/json.js'

// A stream cuts a secret into pieces that no mask would know, and JSON's escapes hide one too. So the texts are taken out
// of a reply, joined and unescaped, and put back when it is replayed. That also makes a stream's events alike, and small.

/** The fields whose values are pieces of one text, in a stream. */
const PIECES: Record<CapturedRequest['format'], string[]> = {
  chat: ['content', 'text', 'arguments', 'refusal', 'reasoning', 'reasoning_content', 'thinking', 'obfuscation'],
  responses: ['delta', 'obfuscation', 'sequence_number'],
  messages: ['text', 'thinking', 'partial_json'],
  gemini: ['text'],
  embeddings: [],
}
const VALUE = /(?:"(\w+)":\s*)?"([^"\\]*(?:\\.[^"\\]*)*)"|"(sequence_number)":\s*(\d+)/g
const INDEX = /"\w*index":\s*\d+/g
const GAP = /\0(\d+)\0/g

/** `streamed` is the format of a reply that came in pieces. */
export function recordBody(
  body: string,
  streamed?: CapturedRequest['format'],
): Pick<RecordedReply, 'texts' | 'frames'> {
  const texts: string[] = []
  const frames: RecordedReply['frames'] = []
  const numbers = new Map<string, number>()
  const lastPieces: [lengths: number[], at: number][] = []

  for (const event of body.replaceAll('\0', '').split(/(?<=\n\r?\n)/)) {
    const place = streamed && event.match(INDEX)?.join()
    const pieces: [number: number, length: number][] = []
    const frame = event.replace(VALUE, (whole, textField, text, numberField, digits) => {
      const [field, written]: [string, string] = [textField ?? numberField, text ?? digits]
      const isPiece = streamed && PIECES[streamed].includes(field)
      const piece = isPiece || written.includes('\\') ? parseJson(`"${written}"`) : undefined
      if (typeof piece !== 'string') return whole
      const number = (isPiece ? numbers.get(`${field} ${place}`) : undefined) ?? texts.length
      if (isPiece) numbers.set(`${field} ${place}`, number)
      texts[number] = (texts[number] ?? '') + piece
      pieces.push([number, piece.length])
      const quote = text === undefined ? '' : '"'
      return `${whole.slice(0, whole.length - written.length - quote.length)}\0${number}\0${quote}`
    })
    const last = frames.at(-1)
    const lengths = last?.[0] === frame && pieces.length > 0 ? last[1] : []
    if (lengths !== last?.[1]) frames.push([frame, lengths])
    for (const [number, length] of pieces) lastPieces[number] = [lengths, lengths.push(length) - 1]
  }
  // A mask changes a text's length.
  for (const [lengths, at] of lastPieces) lengths[at] = -1
  return { texts, frames }
}

/** The body as it came, but for the choice of escapes. */
export function replayBody({ texts, frames }: RecordedReply): string {
  const rest = [...texts]
  let body = ''
  for (const [frame, lengths] of frames) {
    let used = 0
    do {
      const before = used
      body += frame.replace(GAP, (_, number) => {
        const [text = '', length = -1] = [rest[number], lengths[used++]]
        rest[number] = length < 0 ? '' : text.slice(length)
        return inJson(length < 0 ? text : text.slice(0, length))
      })
      if (used === before) break
    } while (used < lengths.length)
  }
  return body
}
