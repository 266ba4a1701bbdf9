import { floor, promptgate } from './contenders.mjs'
import { sideBySide } from './measure.mjs'
import { triageFiles } from './projects.mjs'
import { openPullRequest } from './pull-request.mjs'
import { cost, printTable, whole } from './table.mjs'
import { withServer } from './workspace.mjs'

/** `check` and the Action get a pull request that changes both prompts, and a stored baseline. */
export async function benchEntries() {
  const rows = [['Calls', 'Floor', '`run`', '`check`', 'The Action']]
  await withServer({}, async (server) => {
    for (const calls of [6, 1000, 10_000]) {
      const runs = calls > 1000 ? 3 : 5
      const pull = await openPullRequest(server, [triageFiles(calls)], triageFiles(calls, ' Be brief.'))
      const all = await sideBySide(server, calls, {
        floor: floor(server, calls, { runs }),
        run: promptgate(server, triageFiles(calls), { runs }),
        check: pull.command(['check', '--base', 'origin/main'], { runs }),
        action: pull.action({ runs }),
      })
      rows.push([whole(calls), ...Object.values(all).map(cost)])
    }
  })
  printTable('Entries', rows)
}
