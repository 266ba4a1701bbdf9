import { sideBySide } from './measure.mjs'
import { triageFiles } from './projects.mjs'
import { openPullRequest } from './pull-request.mjs'
import { cost, printTable, times, whole } from './table.mjs'
import { git, withServer } from './workspace.mjs'

const COMMITS = 1000
const CALLS = 2000
const TARGET = 1.5

/** The whole Action on a docs-only pull request. The Action also stores each commit, which takes many minutes. */
export function benchLongHistory() {
  return withServer({}, async (server) => {
    const docsOnly = async (commits) => {
      // Every 100th commit changes both prompts, and so every answer.
      const versions = Array.from({ length: commits }, (_, n) =>
        n % 100 === 0 ? triageFiles(CALLS, ` Rule ${n}.`) : {},
      )
      const pull = await openPullRequest(server, versions, { 'README.md': 'Docs' })
      const origin = pull.copyOfOrigin()
      // As a forge keeps it.
      git(origin, ['gc', '--quiet'])
      return pull.action({ runs: 11, origin })
    }
    const { one, many } = await sideBySide(server, 0, { one: await docsOnly(1), many: await docsOnly(COMMITS) })
    const ratio = many.seconds / one.seconds
    printTable('Long history', [
      ['1 stored commit', `${whole(COMMITS)} stored commits`, 'Ratio', 'At most'],
      [cost(one), cost(many), times(ratio), times(TARGET)],
    ])
    return ratio <= TARGET
  })
}
