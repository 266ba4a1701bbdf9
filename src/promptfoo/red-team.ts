import type { Draft } from './cases.js'
import { type Entry, fileIn } from './entry.js'
import { type Findings, unsupported } from './findings.js'
import { templatesAmong } from './variables.js'

/** Beside ordinary tests, `redteam` is for another command. Its one effect on them: a variable is sent as written. */
export function vetRedTeam(config: Entry, drafts: Draft[], findings: Findings): void {
  const entry = config.get('redteam')
  if (!entry.isGiven) return
  const isPlain = ({ written, usual }: Draft) =>
    [written, usual].every((vars) => templatesAmong(vars).length === 0 && !Object.values(vars).some(fileIn))
  if (config.get('tests').items().length === 0) {
    findings.refuse(unsupported(entry, '"redteam"', 'Run red-team configs with promptfoo itself.'))
  } else if (drafts.every(isPlain)) {
    findings.warn(entry, 'the red-team scan is not run; the tests are.')
  } else {
    const what = '"redteam" beside variables that are files or templates'
    findings.refuse(unsupported(entry, what, 'Move it to a config of its own.'))
  }
}
