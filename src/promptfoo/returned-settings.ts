import { CallError, ConfigError } from '../core/errors.js'
import { type Entry, fileIn } from './entry.js'
import { unsupported } from './findings.js'
import { isTemplate } from './nunjucks.js'
import type { Reading } from './reading.js'
import { textsIn } from './references.js'

/** A function may hand on a test's variables, so what it returns may not choose an address, a key or a file. */
export function returnedSettings(entry: Entry): Entry {
  const stray =
    Object.keys(entry.mapping()).find((key) => /^(api[A-Z]\w*|headers)$/.test(key)) ??
    textsIn(entry.value).find((text) => isTemplate(text) || fileIn(text))
  if (stray === undefined) return entry
  throw unsupported(entry, `"${stray}" in the "config" that a prompt function returns`, "Put it in the provider's.")
}

/** For reading that happens after the load: what it refuses leaves the case unscored. */
export async function whileRunning<T>({ findings }: Reading, work: () => Promise<T>): Promise<T> {
  try {
    const result = await work()
    findings.throwProblems()
    return result
  } catch (error) {
    throw error instanceof ConfigError ? new CallError('unavailable', error.problem) : error
  }
}
