import { FEATURES } from './features.mjs'
import { sideBySide } from './measure.mjs'
import { triageFiles } from './projects.mjs'
import { openPullRequest } from './pull-request.mjs'
import { cost, printTable, whole } from './table.mjs'
import { withServer } from './workspace.mjs'

const [SMALL, LARGE] = [3, 2500]
const EDIT = ' Be brief.'
const SHARDS = 4
const COMMITS = 10
const CHECK = ['check', '--base', 'origin/main']

function featureRow({ files, calls = 2, server: options = {}, flags = [] }, judge) {
  return (cases, runs) =>
    withServer(options, async (server) => {
      const pull = await openPullRequest(server, [files(cases, '', judge)], files(cases, EDIT, judge))
      const contenders = { command: pull.command([...CHECK, ...flags], { runs }), action: pull.action({ runs }) }
      const { command, action } = await sideBySide(server, cases * calls, contenders)
      return [cost(command), cost(action)]
    })
}

const historyRow = (cases, runs) =>
  withServer({}, async (server) => {
    const pull = await openPullRequest(server, [triageFiles(cases * 2), ...Array(COMMITS - 1).fill({})], {})
    const command = pull.command(['history', 'main', '--case', 'case-1'], { runs })
    return Object.values(await sideBySide(server, 0, { command, action: pull.action({ runs }) })).map(cost)
  })

const shardsRow = (cases) =>
  withServer({}, async (server) => {
    const pull = await openPullRequest(server, [triageFiles(cases * 2)], triageFiles(cases * 2, EDIT))
    const origin = pull.copyOfOrigin()
    const job = (inputs) => pull.action({ runs: 1, inputs, origin })
    const shards = Array.from({ length: SHARDS }, (_, index) => ({
      ...job({ shard: `${index + 1}/${SHARDS}` }),
      mayLoseCalls: true,
    }))
    // The final job comes last, and must make no call.
    const { final, ...collectors } = await sideBySide(server, 0, { ...shards, final: job({ shards: SHARDS }) })
    const slowest = Object.values(collectors).reduce((a, b) => (a.seconds > b.seconds ? a : b))
    return ['', `${cost(slowest)}; then ${cost(final)}`]
  })

/** Each feature on a pull request that changes both prompts. `only` picks the rows whose name holds it. */
export async function benchWidth(only = '') {
  const rows = [['Feature', `\`check\`, ${SMALL} cases`, 'The Action', 'Cases', '`check`', 'The Action']]
  await withServer({ reply: '{"pass": true, "reason": "It promises nothing."}' }, async ({ env }) => {
    const judge = { id: 'openai:gpt-4o', 'base-url': env.OPENAI_BASE_URL }
    const all = [
      ...Object.entries(FEATURES).map(([name, feature]) => [name, featureRow(feature, judge), feature.large]),
      [`History of ${COMMITS} commits: \`history\`, and a PR that changes nothing`, historyRow],
      [`The slowest of ${SHARDS} shards, and the final job`, shardsRow],
    ]
    for (const [name, row, large = LARGE] of all.filter(([name]) => name.includes(only))) {
      rows.push([name, ...(await row(SMALL, 3)), whole(large), ...(await row(large, 1))])
    }
  })
  printTable('Width', rows)
}
