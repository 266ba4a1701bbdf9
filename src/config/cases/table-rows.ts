import { ConfigError, type Location } from '../../core/errors.js'
import { isJsonObject, type Json, type JsonObject } from '../../text/json.js'
import { looseName } from '../../text/suggest.js'
import { member, type Readings, rememberText } from '../sources/as-typed.js'
import type { Doubt } from '../sources/doubts.js'
import { jsonReadings, repeatedKey } from '../sources/json-text.js'
import { refuseTooMany } from '../sources/limits.js'
import type { Source } from '../sources/sources.js'
import { CutTextError, parseYaml } from '../sources/yaml.js'
import { looksLikePython, pythonAsJson } from './python-literal.js'
import { readTable } from './table.js'
import { type NumberStyle, numberIn, showsDecimalComma } from './table-numbers.js'

/** A table's rows as records. A column named `a.b` is the field `b` of `a`. */
export function tableRows(
  source: Source,
  columns: readonly string[],
): (Readings & { location: Location; numbers: NumberStyle })[] {
  const { file, doubt } = source
  const { header, headerLine, rows, separator } = readTable(source, columns)
  refuseTooMany(rows.length, { file })
  const paths = header.map((name) => pathOf(name.trim(), columns))
  refuseClashes(paths, { file, line: headerLine })
  const numbers = { separator, showsDecimalComma: rows.some(({ cells }) => cells.some(showsDecimalComma)) }
  return rows.map(({ cells, line }) => {
    const location = { file, line }
    const value: JsonObject = {}
    const asTyped: JsonObject = {}
    paths.forEach((path, index) => {
      const cell = path.length > 0 ? readCell(cells[index] ?? '', path, { numbers, location, doubt }) : undefined
      if (!cell) return
      put(value, path, cell.value)
      put(asTyped, path, cell.asTyped)
    })
    return { value, asTyped, location, numbers }
  })
}

function pathOf(name: string, columns: readonly string[]): string[] {
  if (name === '' || name.includes('__proto__')) return []
  const [first = name, ...rest] = /^[^.]+(\.[^.\s][^.]*)+$/.test(name) ? name.split('.') : [name]
  const known = columns.includes(first) ? first : columns.find((column) => looseName(column) === looseName(first))
  const field = known ?? plainName(first)
  // `expected.Label` means the key `Label`; in `Expected.Label` the capitals are only the header's style.
  return [field, ...(field === first ? rest : rest.map(plainName))]
}

/** `Order ID` is `order_id`, and `orderId` stays. */
function plainName(name: string): string {
  return /^\p{Ll}\S*$/u.test(name) ? name : name.toLowerCase().replace(/\s+/g, '_')
}

function refuseClashes(paths: string[][], location: Location): void {
  const seen = new Set<string>()
  for (const path of paths.toSorted((a, b) => a.length - b.length)) {
    const clash = path.map((_, index) => path.slice(0, index + 1).join('.')).find((outer) => seen.has(outer))
    if (clash) throw new ConfigError(`two columns fill the field "${clash}". Rename or remove one.`, location)
    seen.add(path.join('.'))
  }
}

function put(record: JsonObject, [key = '', ...rest]: string[], value: Json): JsonObject {
  const inner = member(record, key)
  record[key] = rest.length === 0 ? value : put(isJsonObject(inner) ? inner : {}, rest, value)
  return record
}

interface CellPlace {
  numbers: NumberStyle
  location: Location
  doubt?: Doubt
}

/** Undefined leaves the field out. */
function readCell(text: string, path: string[], place: CellPlace): Readings | undefined {
  const { numbers, location, doubt } = place
  const [field] = path
  const holdsQuotes = /^\s*(\[\s*)?[[{]\s*["'“]/.test(text)
  // An answer can be the very text `[1 2]`, and a cell of checks is YAML.
  const mayBePython = field === 'expected' ? holdsQuotes : field !== 'checks'
  if (/^\s*([[{]|\(['"].*,)/.test(text)) {
    for (const respell of mayBePython ? [String, pythonAsJson] : [String]) {
      const json = respell(text)
      const data = dataIn(json, text)
      if (!data) continue
      const key = repeatedKey(json)?.key
      if (key && (field === 'expected' || field === 'checks'))
        throw new ConfigError(`the "${path.join('.')}" cell has the key ${key} twice. Remove or rename one.`, location)
      // An input may be faulty on purpose, and prints as it was typed.
      if (key)
        doubt?.(`a "${field}" cell has a key twice, and a template or code gets only the last. Remove one.`, location)
      return data
    }
    if (mayBePython && looksLikePython(text))
      doubt?.(
        `a "${field}" cell looks like Python data, but cannot be read, and stays text. Write it as JSON.`,
        location,
      )
  }
  if (field === 'expected' && holdsQuotes) {
    throw new ConfigError(
      `the "${path.join('.')}" cell is not valid JSON. Use straight double quotes, and close every bracket.`,
      location,
    )
  }
  if (field === 'expected' && path.length > 1) return { value: scalarIn(text, numbers, location), asTyped: text }
  if (text === '' && (field === 'expected' || field === 'checks')) return undefined
  return field === 'checks' ? checksIn(text, place) : { value: text, asTyped: text }
}

function dataIn(json: string, text: string): Readings | undefined {
  try {
    const { value, asTyped } = jsonReadings(json)
    return { value: rememberText(value, text), asTyped: rememberText(asTyped, text) }
  } catch {
    return undefined
  }
}

function checksIn(text: string, { location, doubt }: CellPlace): Readings {
  try {
    return parseYaml(text, location.file, (problem) => doubt?.(problem, location))
  } catch (error) {
    if (error instanceof CutTextError) throw new ConfigError(`in the "checks" cell, ${error.problem}`, location)
    throw new ConfigError(
      'the "checks" cell cannot be read. Write one check, as in "contains: refund", or a JSON list.',
      location,
    )
  }
}

/** What the cell means where the answer's field is not text. */
function scalarIn(text: string, numbers: NumberStyle, location: Location): Json {
  if (/^(null)?$/i.test(text)) return null
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
  return numberIn(text, numbers, location) ?? text
}
