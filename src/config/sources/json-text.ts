import { ConfigError, messageOf } from '../../core/errors.js'
import type { Json } from '../../text/json.js'
import { exactNumber, printsAsTyped, type Readings } from './as-typed.js'
import { lineFinder } from './located.js'

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`
const STRING_OR_NUMBER = new RegExp(String.raw`${STRING}|-?\d[\d.eE+-]*`, 'g')
const STRING_OR_BRACKET = new RegExp(String.raw`${STRING}|[[\]{}]`, 'g')
const KEY_OR_BRACE = new RegExp(String.raw`(${STRING})(\s*:)?|[{}]`, 'g')
const MAYBE_UNUSUAL_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|\d+\.\d*0\b|\d[\d.]*[eE]|0\.0{6})/

/** Throws a SyntaxError for what is not JSON. */
export function jsonReadings(text: string): Readings {
  const plain: Json = JSON.parse(text)
  if (!MAYBE_UNUSUAL_NUMBER.test(text)) return { value: plain, asTyped: plain }
  // JSON.parse shows a number's source only from Node 21 on, so the unusual ones are put in quotes.
  const keeping = (staysNumber: (number: string) => boolean): Json => {
    const quoted = text.replace(STRING_OR_NUMBER, (token) =>
      token[0] === '"' || staysNumber(token) ? token : `"${token}"`,
    )
    return quoted.length === text.length ? plain : JSON.parse(quoted)
  }
  return { value: keeping((number) => exactNumber(number) !== undefined), asTyped: keeping(printsAsTyped) }
}

/** `text` starts at `firstLine` of `file`. */
export function parseJsonText(text: string, file: string, firstLine = 1): Readings {
  try {
    return jsonReadings(text)
  } catch (error) {
    const message = messageOf(error)
    const line = firstLine - 1 + lineFinder(text)(offsetOfError(message, text))
    const cause = message.replace(/, (\.\.\.)?".*is not valid JSON$| (in JSON )?at position.*/s, '')
    throw new ConfigError(`this is not valid JSON: ${cause}. ${remedyFor(cause)}`, { file, line })
  }
}

/** The first key that an object has twice, of which JSON.parse keeps only the last. `text` is valid JSON. */
export function repeatedKey(text: string): { key: string; index: number } | undefined {
  const open: Set<string>[] = []
  for (const { 0: token, 1: key = '', 2: colon, index } of text.matchAll(KEY_OR_BRACE)) {
    if (token === '{') open.push(new Set())
    else if (token === '}') open.pop()
    else if (colon && open.at(-1)?.has(key)) return { key, index }
    else if (colon) open.at(-1)?.add(key)
  }
  return undefined
}

/** A case would else lose its first `checks`. */
export function refuseRepeatedKeys(text: string, file: string, firstLine = 1): void {
  const repeated = repeatedKey(text)
  if (!repeated) return
  const line = firstLine - 1 + lineFinder(text)(repeated.index)
  throw new ConfigError(`the key ${repeated.key} is here twice. Remove or rename one.`, { file, line })
}

function remedyFor(cause: string): string {
  if (cause.endsWith("'`'")) return 'Remove the Markdown fence.'
  if (cause.endsWith('after JSON')) return 'Write one list of records, or one whole record on each line.'
  if (/'[NI]'$/.test(cause)) return 'Write null in place of NaN, None or Infinity.'
  return 'Use straight double quotes, no comments, and no comma before a closing bracket.'
}

/** V8 gives either a position, or the ten characters on each side of it. */
function offsetOfError(message: string, text: string): number {
  const position = /at position (\d+)/.exec(message)?.[1]
  if (position) return Number(position)
  const excerpt = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1]
  if (excerpt) return text.indexOf(excerpt) + 10
  return message.includes('end of JSON') ? text.trimEnd().length : 0
}

/** Where each object or list starts that lies `depth` brackets deep. */
export function offsetsAtDepth(text: string, depth: number): number[] {
  const offsets: number[] = []
  let current = 0
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === ']' || token === '}') current--
    else if (token[0] !== '"' && current++ === depth) offsets.push(index)
  }
  return offsets
}
