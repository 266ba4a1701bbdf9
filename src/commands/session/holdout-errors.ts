import { member } from '../../config/sources/as-typed.js'
import type { Path } from '../../config/sources/located.js'
import { decodeText } from '../../config/sources/text.js'
import { parseYaml } from '../../config/sources/yaml.js'
import { ConfigError, type Location, onConfigError } from '../../core/errors.js'
import type { Files } from '../../core/files.js'
import { isJsonObject, type Json } from '../../text/json.js'

const HOLDOUT = /hold[-_ ]?out/i
/** How an error in a suite's check or in a template says which case it met. */
const FOR_CASE = /for case ".*?" \((.+?)(?::(\d+))?\), /gs

/** The paths to each record that is marked as held out, and to all within it. */
function heldOutPaths(value: Json | undefined, path: Path = [], isWithin = false): Path[] {
  const keys = typeof value === 'object' ? Object.keys(value ?? {}) : []
  const isMarked = isJsonObject(value) && typeof path.at(-1) === 'number' && keys.some((key) => HOLDOUT.test(key))
  const inner = keys.flatMap((key) =>
    heldOutPaths(member(value, key), [...path, Array.isArray(value) ? Number(key) : key], isWithin || isMarked),
  )
  return isWithin || isMarked ? [path, ...inner] : inner
}

/** Cases that do not load cannot say which are held out, so their text must. */
function mayBeHeldOut({ file, line }: Location, files: Files, configPath: string): boolean {
  const read = () => decodeText(files.read(file) ?? Buffer.alloc(0), file)
  const text = onConfigError(read, () => '')
  if (!HOLDOUT.test(file.endsWith('.jsonl') && line ? (text.split('\n')[line - 1] ?? '') : text)) return false
  if (file !== configPath) return true
  // Most errors in a config are about its settings, and are worth showing.
  const isInCase = () => {
    const { value, locate } = parseYaml(text, file)
    return heldOutPaths(value).some((inner) => locate(...inner).line === line)
  }
  return onConfigError(isInCase, () => true)
}

/** An error at a case, or about one, may quote it. */
export function withoutHoldout(error: unknown, files: Files, configPath: string): unknown {
  if (!(error instanceof ConfigError)) return error
  const cases = [...error.problem.matchAll(FOR_CASE)].map(([, file = '', line]) => ({ file, line: Number(line) }))
  if (![...cases, error.location].some((location) => location && mayBeHeldOut(location, files, configPath)))
    return error
  return new ConfigError(
    'this error may quote a holdout case, and is not shown. To see it, run "promptgate run --dry-run" on your machine.',
    error.location,
  )
}
