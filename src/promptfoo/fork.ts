import { ConfigError, type Location } from '../core/errors.js'
import { canonicalJson, type Json } from '../core/json.js'
import type { Entry } from './entry.js'

export const WAY_FORWARD = 'To check it, review the code and push it to a branch of this repository.'

/** What the trusted side runs, calls and reads from the environment. A fork's prompts and tests may use only that. */
export class Permits {
  private readonly granted = new Set<string>()
  private closed = false

  /** Until this is called, all that is asked for is granted. */
  close(): void {
    this.closed = true
  }

  permit(what: string, value: Json | undefined, location: () => Location): void {
    const key = `${what} ${canonicalJson(value)}`
    if (!this.closed) this.granted.add(key)
    if (this.granted.has(key)) return
    throw new ConfigError(
      `a fork's pull request may not bring ${what} that the base branch does not have. ${WAY_FORWARD}`,
      location(),
    )
  }
}

const DATA_KEY = /^(prompts|tests|scenarios|description|assertionTemplates|definitions)$/

/** Says which of the pull request's changes the run did not use. */
export function forkWarnings(proposed: Entry, trusted: Entry): string[] {
  const settingsOf = (config: Entry, key: string) => {
    if (key !== 'defaultTest') return canonicalJson(config.get(key).value)
    const test = config.get(key).opened()
    return canonicalJson({
      ...test.mapping(),
      vars: null,
      options: { ...test.get('options').mapping(), prefix: null, suffix: null },
    })
  }
  const keys = Object.keys({ ...proposed.mapping(), ...trusted.mapping() })
  const unused = keys.filter((key) => !DATA_KEY.test(key) && settingsOf(proposed, key) !== settingsOf(trusted, key))
  const unchecked =
    unused.length > 0 ? ` Its changes to these were not used, and are not checked: ${unused.join(', ')}.` : ''
  return [
    `A fork's run takes only prompts and tests from the pull request; code and all other settings are the base branch's.${unchecked}`,
  ]
}
