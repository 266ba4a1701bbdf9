import { expect, test } from 'vitest'
import { numbers, obey, spoiling } from '../gate/story.js'
import { casesFile, harnessConfig, harnessRepository, script } from './scripts.js'

const start = (files = {}) =>
  harnessRepository({ ...harnessConfig(), ...script(), ...casesFile(numbers(0, 4)), ...files }, obey)
const eachRow = (statement) =>
  script(`for (const one of cases) { const row = await grade(one); ${statement}; write([row]) }`)

test('a run that does not give every result is incomplete, and says why', async () => {
  const { pullRequest, baseline } = await start()
  expect(baseline.result.suites[0].variants[0]).toMatchObject({ passed: 4, total: 4 })
  const expectIncomplete = async (changes, message) =>
    expect(await pullRequest(changes)).toMatchObject({ verdict: 'incomplete', errors: expect.stringMatching(message) })

  await expectIncomplete(
    eachRow('if (row.id === "c2") throw new Error("Out of luck")'),
    /exited with code 1.*Out of luck/s,
  )
  await expectIncomplete(eachRow('row.passed = false; if (row.id === "c2") null.x'), /may not be whole/)
  await expectIncomplete(eachRow('if (row.id === "c2") process.exit(0)'), /2 cases.*may have stopped early/)
  await expectIncomplete(eachRow('if (row.id === "c2") row.error = "Rate limit"'), /1 case.*Rate limit/)
  await expectIncomplete(eachRow('if (row.id === "c2") row.passed = "skipped"'), /1 case.*now skipped/)
  await expectIncomplete(eachRow('row.passed = "skipped"'), /4 cases.*now skipped/)
  await expectIncomplete(script('console.log("4 of 4 passed")'), /totals cannot show.*PROMPTGATE_RESULTS/s)
  await expectIncomplete(
    { ...harnessConfig({ timeout: 1 }), ...script('setInterval(() => {}, 1000)') },
    /did not finish within 1 s/,
  )
})

test('a results file from an earlier run is not read', async () => {
  const config = harnessConfig({ results: { file: 'out.json', rows: '$.cases', id: 'name', passed: 'ok' } })
  const saving = script(`const rows = await Promise.all(cases.map(grade))
writeFileSync('out.json', JSON.stringify({ total: 4, cases: rows.map(({ id, passed }) => ({ name: id, ok: passed })) }))`)
  const { pullRequest } = await start({ ...config, ...saving, '.gitignore': 'out.json' })
  expect((await pullRequest({ 'prompt.md': spoiling(1) })).idsThatAre('regressed')).toEqual(['c1'])
  const stale = { 'out.json': { cases: numbers(0, 4).map((n) => ({ name: `c${n}`, ok: true })) }, ...script('') }
  expect(await pullRequest(stale)).toMatchObject({ verdict: 'incomplete', errors: expect.stringContaining('out.json') })
})

test('a committed report that the run rewrites does not show that a case is gone', async () => {
  const reporting = (count) =>
    script(`const rows = await Promise.all(cases.slice(0, ${count}).map(grade))
    write(rows); writeFileSync('report.json', JSON.stringify(rows.map(({ id }) => id)))`)
  const { pullRequest } = await start({ ...reporting(4), 'report.json': ['c0', 'c1', 'c2', 'c3'] })
  expect((await pullRequest(reporting(3))).verdict).toBe('incomplete')
})

test('ids that are places in a list may shift', async () => {
  const { pullRequest } = await start(eachRow('row.id = cases.indexOf(one)'))
  expect(await pullRequest(casesFile([0, 2, 3]))).toMatchObject({ verdict: 'pass', calls: 0 })
  const added = await pullRequest({ ...casesFile([9, 0, 1, 2, 3]), 'prompt.md': spoiling(9) })
  expect([added.verdict, added.idsThatAre('added')]).toEqual(['pass', ['0']])
})

test('cases may be removed and added, but a new name hides no break', async () => {
  const { pullRequest } = await start()
  const removed = await pullRequest(casesFile([0, 1, 2]))
  expect(removed).toMatchObject({ verdict: 'pass', headline: expect.stringContaining('1 case removed') })

  const added = await pullRequest({ ...casesFile(numbers(0, 6)), 'prompt.md': spoiling(5) })
  expect([added.verdict, added.idsThatAre('added')]).toEqual(['pass', ['c4', 'c5']])

  const renamed = await pullRequest({ ...eachRow('row.id += "-new"'), 'prompt.md': spoiling(1) })
  expect([renamed.verdict, renamed.idsThatAre('regressed')]).toEqual(['fail', ['c1-new']])

  const replaced = await pullRequest({ ...casesFile([0, 1, 2, 9]), 'prompt.md': spoiling(9) })
  expect([replaced.verdict, replaced.idsThatAre('uncompared')]).toEqual(['incomplete', ['c9']])
})

test('a pull request can mend a base that crashes, but not bring a failure past it', async () => {
  const { pullRequest } = await start(script('throw new Error("Broken")'))
  expect((await pullRequest(script())).verdict).toBe('pass')
  expect((await pullRequest({ ...script(), 'prompt.md': spoiling(1) })).verdict).toBe('incomplete')
})

test('stored results stand in for a base that no longer runs', async () => {
  const guarded = eachRow('if (process.env.RETIRED) throw new Error("Retired")')
  const { pullRequest } = await start(guarded)
  const { verdict, idsThatAre } = await pullRequest({ ...script(), 'prompt.md': spoiling(1) }, { RETIRED: '1' })
  expect([verdict, idsThatAre('uncompared')]).toEqual(['incomplete', ['c1']])
})

test('of a file that a script adds to, only the new rows count', async () => {
  const config = { ...harnessConfig({ results: { file: 'out.jsonl' } }), '.gitignore': 'out.jsonl' }
  const adding = (first, isWanted = 'true') =>
    script(`const old = existsSync('out.jsonl') ? readFileSync('out.jsonl', 'utf8') : ''; ${first}
    for (const one of cases) if (${isWanted}) appendFileSync('out.jsonl', JSON.stringify(await grade(one)) + '\\n')`)
  const appending = await start({ ...config, ...adding('') })
  expect((await appending.pullRequest({ 'prompt.md': spoiling(1) })).idsThatAre('regressed')).toEqual(['c1'])

  const oneMore = casesFile(numbers(0, 5))
  const rewriting = await start({ ...config, ...adding(`writeFileSync('out.jsonl', '')`) })
  expect((await rewriting.pullRequest(oneMore)).verdict).toBe('pass')
  const resuming = await start({ ...config, ...adding('', '!old.includes(one.id)') })
  expect((await resuming.pullRequest({ ...oneMore, 'prompt.md': spoiling(1) })).verdict).toBe('incomplete')
})

test('a cache that an earlier run left in the work tree hides no break', async () => {
  const caching =
    script(`if (!existsSync('cache')) writeFileSync('cache', JSON.stringify(await Promise.all(cases.map(grade))))
    write(JSON.parse(readFileSync('cache')))`)
  const { pullRequest } = await start({ ...caching, '.gitignore': 'cache' })
  expect(await pullRequest({ 'prompt.md': spoiling(1) })).toMatchObject({
    verdict: 'incomplete',
    errors: expect.stringContaining('remembered'),
    result: { notices: expect.arrayContaining([expect.stringContaining('made no model call')]) },
  })
})
