import { posix } from 'node:path'
import { ConfigError } from '../../core/errors.js'
import { type Readings, readingsAt } from '../sources/as-typed.js'
import { refuseTooMany } from '../sources/limits.js'
import { type Locate, located } from '../sources/located.js'
import type { Sources } from '../sources/sources.js'
import { type DataRow, ROW_FILE, readRows, toRow } from './rows.js'

/** To pass one of these over, as a README is, would leave its cases unchecked. */
const UNREADABLE_TABLE = /\.(xls[xmb]?|ods|numbers|parquet|arrow|feather|(jsonl?|[ct]sv)\.(gz|zip|zst))$/i

/** The rows behind a suite's `cases`, in order. `columns` are the names that a table's header may hold. */
export async function gatherRows(
  written: Readings,
  locate: Locate,
  sources: Sources,
  columns: readonly string[],
): Promise<DataRow[]> {
  const entries = Array.isArray(written.value) ? written.value : [written.value]
  const isNegated = (entry: unknown): entry is string => typeof entry === 'string' && entry.startsWith('!')
  const leftOut = entries.filter(isNegated).map((entry) => entry.slice(1))
  const negations = located(locate(), () => leftOut.map((pattern) => `!${sources.resolve(pattern)}`))
  const seen = new Set<string>()
  const rows: DataRow[] = []
  for (const [index, entry] of entries.entries()) {
    const location = Array.isArray(written.value) ? locate(index) : locate()
    if (typeof entry !== 'string') rows.push(toRow(readingsAt(written, index), location))
    else if (!entry.startsWith('!')) {
      const found = await located(location, () => findFiles(entry, negations, sources))
      const files = found.filter((file) => !seen.has(file))
      located(location, () => sources.files.preload(files))
      for (const file of files) {
        seen.add(file)
        const text = located(location, () => sources.readOnce(file)) ?? ''
        for (const row of await readRows({ file, text, doubt: sources.doubts.doubt }, columns)) rows.push(row)
        refuseTooMany(rows.length, location)
      }
    }
  }
  return rows
}

async function findFiles(pattern: string, negations: string[], sources: Sources): Promise<string[]> {
  const resolved = sources.resolve(pattern)
  const matches = await sources.files.glob([resolved, ...negations])
  // A folder also holds a README, and the lock file of a spreadsheet that is open.
  const meant = matches.filter((file) => !/(^|\/)(~\$|\._)[^/]*$/.test(file))
  const unreadable = meant.find((file) => file !== resolved && UNREADABLE_TABLE.test(file))
  if (unreadable) {
    throw new ConfigError(
      `${unreadable} is among the cases, and cannot be read. Save it as "CSV UTF-8", or leave it out with "!${posix.relative(sources.folder, unreadable)}".`,
    )
  }
  const files = meant.filter((file) => file === resolved || ROW_FILE.test(file))
  if (files.length > 0) return files
  throw new ConfigError(
    `"${pattern}" matches no file of cases. Paths are relative to the config file, and a glob leaves out what git ignores.`,
  )
}
