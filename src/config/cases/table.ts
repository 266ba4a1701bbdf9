import Papa from 'papaparse'
import { ConfigError } from '../../core/errors.js'
import { plural } from '../../text/plural.js'
import { looseName } from '../../text/suggest.js'
import { MAX_CASES } from '../sources/limits.js'
import { lineFinder } from '../sources/located.js'
import type { Source } from '../sources/sources.js'

export interface Table {
  separator: string
  header: string[]
  headerLine: number
  /** Every row has a cell for each column. */
  rows: { cells: string[]; line: number }[]
}

/** A line that may be the header. */
interface Candidate {
  offset: number
  line: string
  separator: string
  /** How many of its cells name a wanted column. */
  known: number
  namesOnly: boolean
}

const LINES_ABOVE_HEADER = 20
const SEPARATORS = [',', ';', '\t', '|']
const COLUMN_NAME = /^(__|[\p{L}_][\p{L}\d_ .-]{0,39}(\(.{1,12}\))?$)/u
/** Any short word would also take in `error` or `n/a`, which a first case may well hold above figures. */
const UNIT =
  /^(in )?([([]\D{1,12}[)\]]|\D{0,4}[\p{Sc}%°²³]\D{0,4}|[kcmµ]?[gmls](\/[a-z]{1,3})?|[kmg]b|h|min|sec|lbs?|pcs|usd|eur|gbp|(token|unit|second|day|year|dollar|point)s|count|percent)$/iu
const QUOTING =
  'Put a cell that holds a separator, a quote or a line break in double quotes, and double the quotes inside it.'

/** The cells of a CSV or TSV file, all as text. `columns` help to tell the header from a title above it. */
export function readTable({ file, text, doubt }: Source, columns: readonly string[]): Table {
  const { offset, separator } = findHeader(text, file, columns)
  const lineAt = lineFinder(text)
  const body = text.slice(offset)
  const records: Table['rows'] = []
  let start = 0
  Papa.parse<string[]>(body, {
    delimiter: separator,
    newline: '\n',
    step({ data, errors, meta }, parser) {
      const line = lineAt(offset + start)
      if (errors.length > 0)
        throw new ConfigError(`a quote in this row is not closed where its cell ends. ${QUOTING}`, { file, line })
      const cells = data.map((cell) => tidy(cell, body.slice(start, meta.cursor)))
      if (cells.some((cell) => cell.trim() !== '')) records.push({ cells, line })
      if (records.length > MAX_CASES + 1) parser.abort()
      start = meta.cursor
    },
  })
  const header = records[0]?.cells ?? []
  // Joined exports repeat their header.
  const repeatsHeader = ({ cells }: Table['rows'][number]) => header.every((name, index) => cells[index] === name)
  const rows = records.filter((row) => !repeatsHeader(row))
  // With one column, no shape tells a case from a title or from the header.
  if (header.filter(Boolean).length === 1) {
    for (const { line } of records.slice(1).filter(repeatsHeader))
      doubt?.('this row equals the header, and is left out. Remove it or, if it is a case, add a second column.', {
        file,
        line,
      })
    if (
      /[^\s,;]/.test(
        text
          .slice(0, offset)
          .replace(/^"?sep=.*/i, '')
          .split('\n')
          .at(-2) ?? '',
      )
    )
      doubt?.(
        'this row is above the header, and is left out. Move it down or, if it is a title, put an empty line under it.',
        {
          file,
          line: lineAt(offset) - 1,
        },
      )
  }
  for (const row of rows) fitToHeader(row, header, file)
  refuseUnitsAndTotals(rows, file)
  return { separator, header, headerLine: records[0]?.line ?? 1, rows }
}

/** Spaces around a cell count only inside quotes. `="007"` is how exports keep Excel from making a number. */
function tidy(cell: string, row: string): string {
  const trimmed = cell.trim()
  if (trimmed === cell && !cell.startsWith('="')) return cell
  if (trimmed !== cell && row.includes(`"${cell.replaceAll('"', '""')}"`)) return cell
  return /^=?"(.*)"$/s.exec(trimmed)?.[1]?.replaceAll('""', '"') ?? trimmed
}

function fitToHeader({ cells, line }: Table['rows'][number], header: string[], file: string): void {
  // pandas writes its index as a first column with no name.
  const stray = cells.some((cell, index) => cell !== '' && index > 0 && !header[index])
  const named = header.filter(Boolean).length
  // Exports may drop empty cells at a row's end, but a lone cell is a note or the rest of a broken row.
  if (stray || (cells.length === 1 && named > 1)) {
    const counts = `this row has ${plural(cells.length, 'cell')}, but the header names ${plural(named, 'column')}.`
    throw new ConfigError(`${counts} ${stray ? 'Name every column.' : 'Remove it if it is a note.'} ${QUOTING}`, {
      file,
      line,
    })
  }
  while (cells.length < header.length) cells.push('')
}

function refuseUnitsAndTotals(rows: Table['rows'], file: string): void {
  const [first, last] = [rows[0], rows.at(-1)]
  const isFigure = (cell = '') => /^[-\d.,\s%\p{Sc}]*$/u.test(cell)
  const isUnit = (cell: string, column: number) => {
    if (!UNIT.test(cell)) return false
    const below = rows.slice(1).flatMap(({ cells }) => cells[column] || [])
    return below.length > 1 && below.every(isFigure)
  }
  if (first?.cells.includes('') && first.cells.every((cell, column) => cell === '' || isUnit(cell, column)))
    throw new ConfigError('this looks like a row of units, not a case. Remove it, or move it down.', {
      file,
      line: first.line,
    })
  const [label = '', ...figures] = last?.cells.filter(Boolean) ?? []
  if (/^(grand )?totals?:?$/i.test(label) && last?.cells.includes('') && figures.every(isFigure))
    throw new ConfigError('this looks like a row of totals, not a case. Remove it, or move it up.', {
      file,
      line: last.line,
    })
}

function findHeader(text: string, file: string, columns: readonly string[]): { offset: number; separator: string } {
  const declared = /^"?sep=(.)"?[,;\t]*\n/i.exec(text)
  // A cell "description" is not promptfoo's column `__description`.
  const keyOf = (name: string) => (name.startsWith('__') ? name.toLowerCase() : looseName(name))
  const wanted = new Set(columns.map(keyOf))
  const candidates: Candidate[] = []
  for (const { 0: line, index: offset } of text.matchAll(/[^\n]+/g)) {
    if ((declared && offset === 0) || line.trim() === '') continue
    const delimitersToGuess = /\.tsv$/i.test(file) ? ['\t', ...SEPARATORS] : SEPARATORS
    const { data, meta, errors } = Papa.parse<string[]>(line, { delimiter: declared?.[1], delimitersToGuess })
    const cells = (data[0] ?? []).map((cell) => cell.trim().replace(/^"(.*)"$/, '$1')).filter(Boolean)
    if (cells.length === 0) continue
    const oneColumn = errors.some((error) => error.code === 'UndetectableDelimiter')
    // In a later column, `id` may well be Indonesian or Idaho.
    const names = cells.map((cell) => keyOf(cell.split('.')[0] ?? '')).filter((name, at) => name !== 'id' || at === 0)
    // Under a header of one column, `red; green` is a case.
    const isProse = candidates.length > 0 && line.includes(`${meta.delimiter} `)
    candidates.push({
      offset,
      line,
      separator: oneColumn ? (delimitersToGuess[0] ?? ',') : meta.delimiter,
      known: new Set(names.filter((name) => wanted.has(name))).size,
      namesOnly: cells.length > 1 && !isProse && cells.every((cell) => COLUMN_NAME.test(cell)),
    })
    if (candidates.length > LINES_ABOVE_HEADER) break
  }
  const most = Math.max(1, ...candidates.map(({ known }) => known))
  const best = candidates.find(({ known }) => known === most) ?? candidates.find(({ namesOnly }) => namesOnly)
  if (!best) return candidates[0] ?? { offset: text.length, separator: ',' }
  const { separator } = best
  const stray = rowAbove(best, candidates)
  if (!stray) return best
  // With no name to go by, the table starts at its first row.
  if (best.known === 0 && cellsOf(stray, separator).every((cell) => /^[\p{L}_]/u.test(cell)))
    return { offset: stray.offset, separator }
  const lineAt = lineFinder(text)
  const remedy = 'Move the header up. If this is a note, put an empty line under it.'
  throw new ConfigError(`this looks like a case, but the header is on line ${lineAt(best.offset)}. ${remedy}`, {
    file,
    line: lineAt(stray.offset),
  })
}

const cellsOf = ({ line }: Candidate, delimiter: string) => Papa.parse<string[]>(line, { delimiter }).data[0] ?? []

/** The first line that joins the header from above and is no title: that fills one cell, or has another width. */
function rowAbove(header: Candidate, candidates: Candidate[]): Candidate | undefined {
  const upTo = candidates.slice(0, candidates.indexOf(header) + 1)
  const afterGap = upTo.findLastIndex(({ offset }, at) => {
    const previous = upTo[at - 1]
    return !previous || previous.offset + previous.line.length + 1 < offset
  })
  const joined = upTo.slice(afterGap, -1)
  const width = cellsOf(header, header.separator).length
  return joined.find((line) => {
    const cells = cellsOf(line, header.separator)
    return cells.length === width && (width === 1 ? joined : cells.filter(Boolean)).length > 1
  })
}
