import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { seededRandom } from '../../bench/seeded-random.mjs'
import { evaluate } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { git, jsonl, temporaryRepository, writeFiles } from '../support/project.js'

// Five runs of GPT-4o at temperature 0 with a fixed seed, from breckbaldwin/llm-stability.
const data = new URL('../../../shared/data/gpt-4o-repeats/navigate.jsonl', import.meta.url)

const config = {
  suites: {
    navigate: {
      model: 'openai:gpt-4o',
      variants: { current: { system: { file: 'prompt.md' }, user: '{{ question }}' } },
      cases: 'cases.jsonl',
    },
  },
}

/** Each reply is one of the five real answers. A prompt that ends in a case's id gets that case wrong. */
async function noisyProject() {
  const rows = readFileSync(data, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const places = new Map(rows.map((row, index) => [row.id, index]))
  let edits = 0
  // A stream for each request, so that the order in which calls arrive changes nothing.
  const streams = new Map()
  const server = await modelServer(({ system, user }) => {
    if (system.endsWith(user)) return '{"Answer":"Unsure"}'
    const seed = (2 * edits + Number(system !== 'Answer.')) * rows.length + places.get(user)
    if (!streams.has(seed)) streams.set(seed, seededRandom(seed))
    return rows[places.get(user)].answers[Math.floor(5 * streams.get(seed)())]
  })
  const cases = jsonl(rows.map(({ id, target }) => ({ id, question: id, expected: { Answer: target } })))
  const { folder } = temporaryRepository({ 'promptgate.yaml': config, 'prompt.md': 'Answer.', 'cases.jsonl': cases })
  git(folder, 'checkout', '-qb', 'change')

  async function checkEdit(prompt) {
    edits++
    server.requests.length = 0
    // Each edit meets a baseline of its own, as one lucky baseline would otherwise decide them all.
    rmSync(join(folder, '.promptgate'), { recursive: true, force: true })
    writeFiles(folder, { 'prompt.md': prompt })
    const { result } = await evaluate(folder, ['check', '--base', 'main'], server.env)
    const [variant] = result.suites[0].variants
    return { verdict: result.verdict, variant, calls: result.calls.made / rows.length - 1 }
  }
  return { rows, checkEdit }
}

test.skipIf(!existsSync(data))('100 harmless edits raise at most one alarm', async ({ annotate }) => {
  const { checkEdit } = await noisyProject()
  const runs = []
  for (let edit = 0; edit < 100; edit++) runs.push(await checkEdit(`Answer, wording ${edit}.`))
  const alarms = runs.filter(({ verdict }) => verdict !== 'pass').length
  const mean = (figure) => (runs.reduce((sum, run) => sum + figure(run), 0) / runs.length).toFixed(2)
  await annotate(
    `${alarms} alarms, ${mean((run) => run.variant.difference.worse)} flips, ${mean((run) => run.calls)} N`,
  )
  expect(runs.every(({ variant }) => variant.difference.worse > 0)).toBe(true)
  expect(alarms).toBeLessThanOrEqual(1)
})

test.skipIf(!existsSync(data))('a planted break is named every time', async () => {
  const { rows, checkEdit } = await noisyProject()
  const solid = rows.filter(({ answers, target }) => answers.every((answer) => JSON.parse(answer).Answer === target))
  const planted = solid.filter((_, index) => index % 4 === 0).slice(0, 25)
  expect(planted).toHaveLength(25)
  for (const { id } of planted) {
    const { verdict, variant } = await checkEdit(`Answer, but miss ${id}`)
    const regressed = variant.cases.filter(({ change }) => change === 'regressed').map((entry) => entry.id)
    expect([verdict, regressed]).toEqual(['fail', [id]])
  }
})
