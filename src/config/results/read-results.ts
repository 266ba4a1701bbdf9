import { jsonPath } from '../../checks/matching/json-path.js'
import { ConfigError, messageOf } from '../../core/errors.js'
import type { ReadResults } from '../../harness/case-result.js'
import type { ResultsSettings } from '../../harness/settings.js'
import { isJsonObject, type Json, parseJson } from '../../text/json.js'
import { readRows } from '../cases/rows.js'
import { parseJsonText } from '../sources/json-text.js'
import { lineFinder } from '../sources/located.js'
import type { Source } from '../sources/sources.js'
import { decodeText } from '../sources/text.js'
import { type ResultRow, rowReader } from './result-rows.js'
import { jestResults, junitResults } from './test-reports.js'

/** Python's `json` writes these for a number that it lacks. */
const STRING_OR_NO_NUMBER = /("[^"\\\n]*(?:\\.[^"\\\n]*)*")|\bNaN\b|-?\bInfinity\b/g

/** Throws a ConfigError for settings that no results could meet, so that no run is paid for first. */
export function resultsReader(settings: ResultsSettings = {}): ReadResults {
  const { columns, read } = rowReader(settings)
  const pattern = settings.pattern === undefined ? undefined : compilePattern(settings.pattern)
  const pick = settings.rows === undefined ? onlyList : jsonPath(settings.rows)

  return async (bytes, file) => {
    // A log may hold any bytes, and only what the pattern finds in it is read.
    if (pattern) return read(matchesIn({ file, text: bytes.toString().replace(/\r\n?/g, '\n') }, pattern))
    const decoded = decodeText(bytes, file)
    if (/^\s*</.test(decoded)) return junitResults({ file, text: decoded })
    if (/\.([ct]sv|ya?ml)$/i.test(file)) return read(await readRows({ file, text: decoded }, columns))

    const text = decoded.replace(STRING_OR_NO_NUMBER, (_, string) => string ?? 'null')
    const isLines = parseJson(text) === undefined && !/^\s*(\[|\{\s*\n)/.test(text)
    if (isLines) return read(await readRows({ file: 'rows.jsonl', text }, columns).catch(inFile(file)), file)
    const { value } = parseJsonText(text, file)
    if (isJsonObject(value) && 'numTotalTests' in value) return jestResults(value, file)
    const isOneRow = settings.rows === undefined && isJsonObject(value) && (columns[0] ?? '') in value
    return read(recordsIn(isOneRow ? [value] : pick(value), file))
  }
}

const inFile = (file: string) => (error: unknown) => {
  throw error instanceof ConfigError ? new ConfigError(error.problem, { ...error.location, file }) : error
}

function compilePattern(source: string): RegExp {
  const remedy = 'It needs the groups (?<id>...) and (?<passed>...) or (?<score>...).'
  const written = source.replaceAll('(?P<', '(?<')
  if (!written.includes('(?<id>') || !/\(\?<(passed|score)>/.test(written))
    throw new ConfigError(`"pattern" lacks a group. ${remedy}`)
  try {
    return new RegExp(written, 'gm')
  } catch (error) {
    throw new ConfigError(`"pattern" cannot be read: ${messageOf(error)}. ${remedy}`)
  }
}

function matchesIn({ file, text }: Source, pattern: RegExp): ResultRow[] {
  const lineAt = lineFinder(text)
  return Array.from(text.matchAll(pattern), ({ groups, index }) => ({
    value: { ...groups },
    location: { file, line: lineAt(index) },
  }))
}

/** The document, or the one list of records in it. */
function onlyList(document: Json): Json | undefined {
  if (!isJsonObject(document)) return document
  const [only, other] = Object.values(document).filter((value) => Array.isArray(value) && isJsonObject(value[0]))
  return other ? undefined : only
}

function recordsIn(rows: Json | undefined, file: string): ResultRow[] {
  const byId = (id: string, row: Json): Json => ({ id, ...(isJsonObject(row) ? row : { passed: row }) })
  const records = isJsonObject(rows) ? Object.entries(rows).map(([id, row]) => byId(id, row)) : rows
  if (Array.isArray(records) && records.every(isJsonObject))
    return records.map((value) => ({ value, location: { file } }))
  throw new ConfigError(
    'this has no list with a row for each case. If it has, say where, as in "results: { rows: $.cases }".',
    { file },
  )
}
