import { isJsonObject, type Json, type JsonObject } from '../core/json.js'
import { MAX_NESTING } from '../suite/limits.js'
import { readRows, refuseTooMany } from '../suite/rows.js'
import { Entry } from './entry.js'
import { unsupported } from './findings.js'
import type { Reading } from './reading.js'
import { existingPathsOf, isCodeFile, withFiles, withReferences } from './references.js'
import { callWhileLoading, codeFile } from './user-code.js'

async function generatedTests(path: string, entry: Entry, reading: Reading): Promise<Entry[]> {
  const config = isJsonObject(entry.value) ? entry.get('config') : undefined
  const args = config?.isGiven ? [withFiles(config)] : []
  reading.permit('a test generator', [path, ...args], entry)
  const tests = await callWhileLoading(codeFile(path, 'generate_tests', entry, reading), args, entry, reading)
  if (!Array.isArray(tests)) throw entry.error(`${path} must return a list of tests.`)
  return entry.holding(tests).items()
}

async function testsInFile(path: string, entry: Entry, reading: Reading, depth: number): Promise<Entry[]> {
  if (isCodeFile(path)) return generatedTests(path, entry, reading)
  if (!/\.(csv|jsonl?|ya?ml)$/i.test(path))
    throw unsupported(entry, `Reading tests from ${path}`, 'Save them as CSV, JSON or YAML.')
  const { sources } = entry
  const source = entry.at(() => sources.read(path))
  reading.dataFiles.add(source.file)
  if (/\.csv$/i.test(path)) return (await import('./csv-tests.js')).csvTests(source, entry)
  if (/\.ya?ml$/i.test(path)) return gatherTests(withReferences(entry.open(path)), reading, depth + 1)
  const rows = await readRows(source, [])
  return rows.map(({ value, location }) => withReferences(new Entry(value, () => location, sources)))
}

/** Tests as they are written: inline, in files, or by a function. */
async function gatherTests(written: Entry, reading: Reading, depth = 0): Promise<Entry[]> {
  if (depth > MAX_NESTING) throw written.error('these files of tests name each other in a circle.')
  const tests = await reading.findings.each(written.items(), async (entry) => {
    const reference = isJsonObject(entry.value) ? entry.value.path : entry.value
    if (typeof reference !== 'string') return [entry]
    if (/^(?!file:)\w+:\/\//.test(reference))
      throw unsupported(entry, 'Reading tests from another service', 'Commit them as a file.')
    const pattern = String(await reading.renderer.withEnvironment(reference, entry.location))
    const found: Entry[][] = []
    for (const path of await existingPathsOf(pattern, entry)) found.push(await testsInFile(path, entry, reading, depth))
    return found.flat()
  })
  refuseTooMany(tests.length, written.location)
  return tests
}

/** A scenario runs each of its tests with each entry of its `config`. */
function combine(settings: Entry, test: Entry): Entry {
  const merged = (key: string): JsonObject => ({ ...settings.get(key).mapping(), ...test.get(key).mapping() })
  const assert: Json[] = [settings, test].flatMap((part) =>
    part
      .get('assert')
      .items()
      .map(({ value }) => value ?? null),
  )
  return test.holding({
    ...settings.mapping(),
    ...test.mapping(),
    vars: merged('vars'),
    options: merged('options'),
    metadata: merged('metadata'),
    assert,
  })
}

export async function readTests(config: Entry, reading: Reading): Promise<Entry[]> {
  const [written, scenarios] = [config.get('tests'), config.get('scenarios')]
  // With no tests at all, each prompt is run once.
  if (written.items().length === 0 && !scenarios.isGiven) return [written.holding({})]
  const listed = scenarios.items().flatMap((entry) => entry.opened().items())
  const combined = await reading.findings.each(listed, async (scenario) => {
    const settings = await gatherTests(scenario.get('config'), reading)
    const tests = await gatherTests(scenario.get('tests').or(scenario.holding({})), reading)
    refuseTooMany(settings.length * tests.length, scenario.location)
    return settings.flatMap((one) => tests.map((test) => combine(one, test)))
  })
  return [...(await gatherTests(written, reading)), ...combined]
}
