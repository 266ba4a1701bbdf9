import { jsonPath } from '../../checks/matching/json-path.js'
import { ConfigError, type Location } from '../../core/errors.js'
import type { CaseResult } from '../../harness/case-result.js'
import type { ResultsSettings } from '../../harness/settings.js'
import { type Json, type JsonObject, textsIn } from '../../text/json.js'

export interface ResultRow {
  value: JsonObject
  location: Location
}

const FIELDS = ['passed', 'score', 'input', 'output', 'reason', 'error'] as const
const STATUSES: [CaseResult['status'], RegExp][] = [
  ['passed', /^(true|1(\.0+)?|y(es)?|pass(ed)?|ok|success|correct|[✅✓✔]\ufe0f?( ?pass(ed)?)?)$/i],
  ['failed', /^(false|0(\.0+)?|no?|fail(ed|ure)?|not ok|incorrect|wrong|[❌✗✘]\ufe0f?( ?fail(ed)?)?)$/i],
  ['error', /^err(or|ored)?$/i],
  ['skipped', /^skip(ped)?$/i],
]

const textOf = (value: Json) => (typeof value === 'string' ? value : JSON.stringify(value))

/** A number, or a share of the best score that is written as `3/4` or `75%`. */
function pointsIn(score: Json | undefined, best: number): number {
  if (typeof score !== 'string') return typeof score === 'object' ? Number.NaN : Number(score)
  const written = score.normalize('NFKC').replace(',', '.').trim()
  const [, part, whole = 100] = /^([\d.]+)\s*(?:%|\/\s*([\d.]+))$/.exec(written) ?? []
  if (part === undefined) return written === '' ? Number.NaN : Number(written)
  return Number(whole) === 0 ? best : (best * Number(part)) / Number(whole)
}

/** Undefined for an empty field. A column may have dots in its name. */
function fieldReader(name: string): (row: JsonObject) => Json | undefined {
  const at = jsonPath(name)
  return (row) => {
    const value = Object.hasOwn(row, name) ? row[name] : at(row)
    return value === null || value === '' ? undefined : value
  }
}

/** `columns` are the fields that it reads, an id's first. */
export function rowReader(settings: ResultsSettings) {
  const idNames = [settings.id ?? 'id'].flat()
  const nameOf = (field: (typeof FIELDS)[number]) => settings[field] ?? field
  const readIds = idNames.map(fieldReader)
  const readFields = FIELDS.map((field) => fieldReader(nameOf(field)))
  const best = settings['max-score'] ?? 1
  const passMark = settings['pass-mark'] ?? best / 2

  function resultOf({ value: row, location }: ResultRow): CaseResult {
    const lacks = (what: string, key: string) => {
      const remedy = `Name the field, as in "results: { ${key}: NAME }". It has: ${Object.keys(row).join(', ')}.`
      return new ConfigError(`a row has no ${what}. ${remedy}`, location)
    }
    const parts = readIds.map((read) => read(row))
    if (!parts.every((part) => part !== undefined)) throw lacks(`"${idNames[parts.indexOf(undefined)]}"`, 'id')
    const id = parts.map((part) => textOf(part).trim()).join(' / ')
    const [passed, score, input, output, reason, error] = readFields.map((read) => read(row))
    const shown = (value?: Json) => (value === undefined ? undefined : textOf(value))
    const known = { id, input, output: shown(output), reason: shown(reason), texts: textsIn(row) }
    if (error !== undefined && !/^(false|0|\[\]|\{\})$/i.test(textOf(error)))
      return { ...known, status: 'error', reason: error === true ? known.reason : textOf(error) }

    const status = STATUSES.find(([, words]) => passed !== undefined && words.test(textOf(passed).trim()))?.[0]
    if (passed !== undefined && !status) {
      const problem = `"${nameOf('passed')}" of "${id}" is ${JSON.stringify(passed)}.`
      throw new ConfigError(`${problem} Write true or false, or give a number as "score".`, location)
    }
    const points = pointsIn(score, best)
    if (points >= 0 && points <= best)
      return { ...known, status: status ?? (points >= passMark ? 'passed' : 'failed'), score: points / best }
    if (status && Number.isNaN(points)) return { ...known, status }
    if (score !== undefined) {
      const problem = `"${nameOf('score')}" of "${id}" is ${JSON.stringify(score)}, and must be from 0 to ${best}.`
      throw new ConfigError(`${problem} For another scale, set "results: { max-score: N }".`, location)
    }
    if (nameOf('passed') in row || nameOf('score') in row)
      return { ...known, status: 'error', reason: known.reason ?? 'Its row has an empty result.' }
    throw lacks(`"${nameOf('passed')}" or "${nameOf('score')}"`, 'passed')
  }

  function read(rows: ResultRow[], file?: string): CaseResult[] {
    const seen = new Set<string>()
    return rows.map((row) => {
      const location = file ? { ...row.location, file } : row.location
      const result = resultOf({ ...row, location })
      if (!seen.has(result.id) && seen.add(result.id)) return result
      const remedy = 'Give each row its own, or name several fields, as in "results: { id: [name, model] }".'
      throw new ConfigError(`two rows have the id "${result.id}". ${remedy}`, location)
    })
  }
  return { columns: [...idNames, ...FIELDS.map(nameOf)], read }
}
