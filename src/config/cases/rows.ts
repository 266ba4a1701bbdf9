import { ConfigError, type Location } from '../../core/errors.js'
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from '../../text/json.js'
import { type Readings, readingsAt } from '../sources/as-typed.js'
import { offsetsAtDepth, parseJsonText, refuseRepeatedKeys } from '../sources/json-text.js'
import { MAX_NESTING, refuseTooMany } from '../sources/limits.js'
import { lineFinder } from '../sources/located.js'
import type { Source } from '../sources/sources.js'
import { type Document, parseYamlDocuments } from '../sources/yaml.js'
import type { NumberStyle } from './table-numbers.js'

/** One record of a file of cases or answers. */
export interface DataRow extends Readings<JsonObject> {
  location: Location
  /** Of the table that it is from. */
  numbers?: NumberStyle
}

export const ROW_FILE = /\.(jsonl|ndjson|json|ya?ml|csv|tsv)$/i

/** `columns` are the names that a table's header is expected to hold, spelled as they are wanted. */
export async function readRows(source: Source, columns: readonly string[]): Promise<DataRow[]> {
  const { file, text, doubt } = source
  if (/\.(jsonl?|ndjson)$/i.test(file)) return jsonRows(text, file)
  if (/\.ya?ml$/i.test(file)) return parseYamlDocuments(text, file, doubt).flatMap(documentRows)
  if (!/\.[ct]sv$/i.test(file))
    throw new ConfigError('this kind of file cannot be read. Save it as .jsonl, .json, .yaml, .csv or .tsv.', { file })
  const { tableRows } = await import('./table-rows.js')
  return tableRows(source, columns).map((row) => ({ ...row, ...toRow(row, row.location) }))
}

export function toRow({ value, asTyped }: Readings, location: Location): DataRow {
  if (!isJsonObject(value) || !isJsonObject(asTyped)) {
    throw new ConfigError(
      'each entry must be a record of fields, such as {"question": "…", "expected": "…"}.',
      location,
    )
  }
  if (nestsDeeperThan(MAX_NESTING, value)) {
    throw new ConfigError(`this is nested deeper than the limit of ${MAX_NESTING} levels. Flatten it.`, location)
  }
  return { value, asTyped, location }
}

function parseRecords(text: string, file: string, firstLine?: number): Readings {
  const readings = parseJsonText(text, file, firstLine)
  refuseRepeatedKeys(text, file, firstLine)
  return readings
}

function jsonLines(text: string, file: string): DataRow[] {
  const lines: [number, string][] = []
  const lineAt = lineFinder(text)
  for (const { 0: line, index } of text.matchAll(/\S[^\n]*/g))
    refuseTooMany(lines.push([lineAt(index), line]), { file })
  return lines.map(([line, record]) => toRow(parseRecords(record, file, line), { file, line }))
}

/** Where the records are: the document is a list of them, holds that list beside an API's paging, or is one record. */
function pathToList(value: Json): string[] | undefined {
  if (Array.isArray(value)) return []
  const [only, ...others] = isJsonObject(value)
    ? Object.entries(value).filter(([key]) => !/^(meta|cursor)$/.test(key))
    : []
  const wrapsList = only && others.length === 0 && /^(cases|tests|data|examples|rows|answers|events)$/.test(only[0])
  return wrapsList && Array.isArray(only[1]) ? [only[0]] : undefined
}

function documentRows(document: Document): DataRow[] {
  const path = pathToList(document.value)
  if (!path) return [toRow(document, document.locate())]
  const list = readingsAt(document, ...path)
  const items = Array.isArray(list.value) ? list.value : []
  refuseTooMany(items.length, { file: document.locate().file })
  return items.map((_, index) => toRow(readingsAt(list, index), document.locate(...path, index)))
}

/** As pandas saves a table by default, or as a dict of lists. Either would pass for one case. */
function holdsColumns(value: Json): boolean {
  const rowNumbers = Object.values(value ?? {}).map((column) =>
    typeof column === 'object' ? Object.keys(column ?? {}).join() : '',
  )
  return rowNumbers.length > 1 && new Set(rowNumbers).size === 1 && /^\d+,[\d,]+$/.test(rowNumbers[0] ?? '')
}

function jsonRows(text: string, file: string): DataRow[] {
  if (text.trim() === '') return []
  // Exports put a record on each line of a .json file, and a list in a .jsonl file.
  const hasLines = /\.json$/i.test(file) ? /^\s*\{.*\}[ \t]*\n\s*\{/.test(text) : !/^\s*(\[|\{\s*\n)/.test(text)
  if (hasLines) return jsonLines(text, file)
  const readings = parseRecords(text, file)
  if (!pathToList(readings.value) && holdsColumns(readings.value)) {
    const remedy = 'In pandas, save it with orient="records". If it is one case, put it in a list.'
    throw new ConfigError(`this holds columns, not a list of records. ${remedy}`, { file, line: 1 })
  }
  const [offsets, lineAt] = [offsetsAtDepth(text, (pathToList(readings.value)?.length ?? 0) + 1), lineFinder(text)]
  return documentRows({ ...readings, locate: (...path) => ({ file, line: lineAt(offsets[Number(path.at(-1))] ?? 0) }) })
}
