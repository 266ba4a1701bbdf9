import {
  COLLECTION_STYLE,
  CORE_SCHEMA,
  constructFromEvents,
  defineScalarTag,
  EVENT_ID,
  type Event,
  getScalarValue,
  mergeTag,
  NOT_RESOLVED,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from 'js-yaml'
import { ConfigError } from '../../core/errors.js'
import { getOrCreate } from '../../primitives/scheduling.js'
import type { Json } from '../../text/json.js'
import { exactNumber, printsAsTyped, type Readings } from './as-typed.js'
import type { Doubt } from './doubts.js'
import { MAX_ALIAS_EXPANSION, MAX_NESTING } from './limits.js'
import { type Locate, lineFinder } from './located.js'

export interface Document extends Readings {
  /** The line of the deepest part of the path that is written out. */
  locate: Locate
}

/** The YAML is valid, but drops a part of what was most likely meant as text. */
export class CutTextError extends ConfigError {}

/** The file's one document; null when it is empty. */
export function parseYaml(text: string, file: string, doubt?: Doubt): Document {
  const [first, second] = parseYamlDocuments(text, file, doubt)
  if (second) throw new ConfigError('a second YAML document starts here. Remove the "---" above it.', second.locate())
  return first ?? { value: null, asTyped: null, locate: () => ({ file }) }
}

/** The documents that are not empty. */
export function parseYamlDocuments(text: string, file: string, doubt?: Doubt): Document[] {
  try {
    const events = parseEvents(text, { maxDepth: MAX_NESTING })
    const ends = measure(events, text)
    findCutText(events, ends, { text, file, doubt })
    let respelled = false
    const values = construct(events, text, (number) => {
      respelled ||= !printsAsTyped(number) && exactNumber(number) !== undefined
      return exactNumber(number)
    })
    const typed = respelled ? construct(events, text, (n) => (printsAsTyped(n) ? Number(n) : undefined)) : values
    const lineOf = locator(events, ends, text)
    const documents: Document[] = []
    for (let start = 0, index = 0; start < events.length; start = ends[start] ?? events.length, index++) {
      const [root, value] = [start + 1, values[index] ?? null]
      const locate: Locate = (...path) => ({ file, line: lineOf(root, path) })
      if (value !== null) documents.push({ value, asTyped: typed[index] ?? null, locate })
    }
    return documents
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    const line = error.mark && error.mark.line + 1
    // The parser may notice a fault one line late.
    const source = line ? text.split('\n', line).slice(-2).join('\n') : ''
    const problem = `this is not valid YAML: ${error.reason}. ${remedyFor(error.reason, source)}`
    throw new ConfigError(problem.trim(), { file, line })
  }
}

function remedyFor(reason: string, lines: string): string {
  if (/alias|nesting/.test(reason)) return ''
  if (/duplicate/.test(reason)) return 'Remove or rename one of the two keys.'
  if (/^```/m.test(lines)) return 'Remove the Markdown fence.'
  if (lines.includes('\u00a0')) return 'Replace the no-break spaces here with ordinary ones.'
  if (/^ *\t/m.test(lines)) return 'Indent with spaces, not tabs.'
  if (/[:-]\s+\{[{%]|^\s*\{[{%]/m.test(lines)) return 'Put a template that starts with "{" in quotes.'
  return 'Check the indentation, and put text that holds ": " or starts with a symbol in quotes.'
}

/** A flag, a path or a model's id, which no text goes on from. */
const SETTING = /^(true|false|null|\S*\w[:/.]\w\S*)$/i
/** As in `# 4711`, `# A-1042?` and `# 4711 is late`. A comment such as `# 2 retries` counts something. */
const NUMBER_ALONE = /^[A-Z-]*(\d{3}|\d+\s*($|[,.?!](?!\d)))/

/** The messages quote nothing, as the text may be a holdout case's. */
function findCutText(events: Event[], ends: Int32Array, source: { text: string; file: string; doubt?: Doubt }): void {
  const { text, file, doubt } = source
  const lineAt = lineFinder(text)
  const refuse = (problem: string, offset: number) => {
    throw new CutTextError(problem, { file, line: lineAt(offset) })
  }
  const isEmpty = (index: number) => events[index]?.type === EVENT_ID.SCALAR && offsetOf(events[index]) < 0
  events.forEach((event, index) => {
    if (event.type === EVENT_ID.MAPPING && event.style === COLLECTION_STYLE.FLOW) {
      for (const [position, child] of childrenOf(ends, index).entries()) {
        const key = events[child]
        if (position === 0 || position % 2 === 1 || key?.type !== EVENT_ID.SCALAR || !isEmpty(child + 1)) continue
        if (!/^["']?\s*:/.test(text.slice(key.valueEnd)))
          refuse('between "{" and "}", YAML ends a text at a comma. Put the text in quotes.', key.valueStart)
      }
    }
    if (event.type !== EVENT_ID.SCALAR || event.style !== SCALAR_STYLE.PLAIN || isEmpty(index)) return
    const [, colon, gap, rest] = /^(:?) #( ?)([\p{L}\d].*)/u.exec(text.slice(event.valueEnd)) ?? []
    if (rest === undefined || (colon && !isEmpty(index + 1))) return
    const own = text.slice(event.valueStart, event.valueEnd)
    // `channel: #general`, `order #4711` and `what a game #win` are text. `model: x #cheap` and `n: 1 #2` are not.
    const isText = colon ? /^(\d|\S+$)/.test(rest) : /\s/.test(own) || (/^\d/.test(rest) && /\p{L}/u.test(own))
    if (isText && !gap)
      refuse(
        'YAML drops this line from " #" on. Put the text in quotes or, if that is a comment, a space after the "#".',
        event.valueEnd,
      )
    // `fix #bug` and `order # 4711` may be either.
    if (!colon && /\p{L}/u.test(own) && !SETTING.test(own) && (!gap || NUMBER_ALONE.test(rest)))
      doubt?.(
        'YAML drops the line from " #" on. Put the text in quotes or, if that is a comment, two spaces before the "#".',
        {
          file,
          line: lineAt(event.valueEnd),
        },
      )
  })
}

function construct(events: Event[], source: string, read: (text: string) => number | undefined): Json[] {
  const numbers = ['int', 'float'].map((name) =>
    defineScalarTag(`tag:yaml.org,2002:${name}`, {
      implicit: true,
      implicitFirstChars: [...'-.0123456789'],
      resolve: (text) => read(text) ?? NOT_RESOLVED,
      identify: () => false,
    }),
  )
  const schema = CORE_SCHEMA.withTags(mergeTag, numbers)
  // `measure` has already bounded what aliases and merges can cost.
  return constructFromEvents(events, { source, schema, maxAliases: -1, maxTotalMergeKeys: -1 }) as Json[]
}

/** For each event, the index after its last descendant. Refuses aliases that would blow up when they are copied. */
function measure(events: Event[], text: string): Int32Array {
  const NODE_SIZE = 16
  const ends = new Int32Array(events.length)
  const open: { index: number; sizeBefore: number; anchor: string }[] = []
  const anchorSizes = new Map<string, number>()
  let [size, expansion] = [0, 0]
  events.forEach((event, index) => {
    ends[index] = index + 1
    const anchor =
      'anchorStart' in event && event.anchorStart >= 0 ? text.slice(event.anchorStart, event.anchorEnd) : ''
    if (event.type === EVENT_ID.SCALAR) {
      const own = NODE_SIZE + event.valueEnd - event.valueStart
      size += own
      if (anchor) anchorSizes.set(anchor, own)
    } else if (event.type === EVENT_ID.ALIAS) {
      size += anchorSizes.get(anchor) ?? 0
      expansion += anchorSizes.get(anchor) ?? 0
      if (expansion <= MAX_ALIAS_EXPANSION) return
      const limit = `the limit of ${MAX_ALIAS_EXPANSION / 1e6} million characters`
      YAMLException.throwAt(text, event.anchorStart, `the aliases refer to themselves, or stand for more than ${limit}`)
    } else if (event.type === EVENT_ID.POP) {
      const closed = open.pop()
      if (closed) ends[closed.index] = index + 1
      if (closed?.anchor) anchorSizes.set(closed.anchor, size - closed.sizeBefore)
    } else {
      // `{{ name }}` without quotes is a mapping whose key is a mapping, for which the parser names no line.
      if (event.type === EVENT_ID.MAPPING && events[index + 1]?.type === EVENT_ID.MAPPING) {
        YAMLException.throwAt(text, event.start, 'a key must be text')
      }
      open.push({ index, sizeBefore: size, anchor })
      size += NODE_SIZE
      if (anchor) anchorSizes.set(anchor, Number.POSITIVE_INFINITY)
    }
  })
  return ends
}

function childrenOf(ends: Int32Array, parent: number): number[] {
  const children: number[] = []
  const last = (ends[parent] ?? 0) - 1
  for (let child = parent + 1; child < last; child = ends[child] ?? last) children.push(child)
  return children
}

function locator(events: Event[], ends: Int32Array, text: string) {
  const lineAt = lineFinder(text)
  const known = new Map<number, number[]>()

  function isKey(index: number, key: PropertyKey): boolean {
    const event = events[index]
    return event?.type === EVENT_ID.SCALAR && getScalarValue(text, event) === String(key)
  }

  return (root: number, path: readonly PropertyKey[]): number => {
    let node = root
    let offset = offsetOf(events[root])
    for (const key of path) {
      const children = getOrCreate(known, node, () => childrenOf(ends, node))
      const inMapping = events[node]?.type === EVENT_ID.MAPPING
      const position = inMapping ? children.findIndex((child, at) => at % 2 === 0 && isKey(child, key)) : Number(key)
      const [written, value] = [children[position], children[inMapping ? position + 1 : position]]
      if (written === undefined || value === undefined) break
      offset = Math.max(offset, offsetOf(events[written]))
      node = value
    }
    return lineAt(offset)
  }
}

function offsetOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart
  return event && 'start' in event ? event.start : 0
}
