import { looseName } from '../../../text/suggest.js'
import type { TestCase } from './test-case.js'

/** promptfoo renders an undefined variable as nothing, so a column `Question` for `{{question}}` would go unnoticed. */
export function refuseNearMisses(testCase: TestCase, reads: ReadonlySet<string>, codeSeesAll: boolean): void {
  const { fields, entry, written, derives } = testCase
  const isUnreadRow = () =>
    /\.csv$/i.test(entry.location.file) &&
    !codeSeesAll &&
    !derives &&
    !Object.keys(written).some((name) => reads.has(name))
  for (const name of reads) {
    if (name in fields || name === 'env') continue
    const near = Object.keys(fields).find((other) => !reads.has(other) && looseName(other) === looseName(name))
    const isFlat = !entry.get('vars').isGiven && entry.get(name).isGiven
    const problem = `this test has no variable "${name}", so it would be empty in the prompt.`
    if (near) throw entry.error(`${problem} Rename its "${near}".`)
    if (isFlat) throw entry.error(`${problem} Put it under "vars".`)
    if (isUnreadRow())
      throw entry.error(`${problem} Name it in the file's first line, and quote the cells that hold a comma.`)
  }
}

/** The `{{ names }}` of a prompt that no test has. One with tags may set them itself, or test for them. */
export function neverGiven(prompt: string, cases: TestCase[]): string[] {
  const names = prompt.includes('{%') ? [] : (prompt.match(/(?<=\{\{\s*)[A-Za-z_]\w*(?=\s*\}\})/g) ?? [])
  return [...new Set(names)].filter((name) => !cases.some(({ fields }) => name in fields))
}
