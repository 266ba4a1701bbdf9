import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { evaluate } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { commit, git, jsonl, temporaryRepository } from '../support/project.js'

// code-davinci-002's answers to BIG-Bench Hard (Suzgun et al. 2022), one question a row.
const data = new URL('../../../shared/data/bbh/', import.meta.url)

const direct = { user: 'Q: {{ question }}\nA:' }
const stepByStep = {
  user: "Q: {{ question }}\nA: Let's think step by step.",
  extract: { regex: '^[\\s\\S]*So the answer is ([\\s\\S]*?)\\.?\\s*$' },
}
const configOf = (current, policy) => ({
  suites: { bbh: { model: 'openai:code-davinci-002', variants: { current }, cases: 'cases.jsonl', policy } },
})

test.skipIf(!existsSync(data)).each([
  ['navigate', { direct: 50.4, stepByStep: 96.4, worse: 7, better: 122, net: 'pass' }],
  ['word_sorting', { direct: 50.4, stepByStep: 40.4, worse: 44, better: 19, net: 'fail' }],
])('%s gives the published scores when a change brings a new prompt and extract', async (task, published) => {
  const rows = readFileSync(new URL(`${task}.jsonl`, data), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const answers = new Map(
    rows.flatMap((row) => [
      [direct.user.replace('{{ question }}', () => row.question), row.direct],
      [stepByStep.user.replace('{{ question }}', () => row.question), row.chain_of_thought],
    ]),
  )
  const { env } = await modelServer(({ user }) => answers.get(user))
  const cases = jsonl(rows.map(({ id, question, target }) => ({ id, question, expected: target })))
  const { folder } = temporaryRepository({ 'promptgate.yaml': configOf(direct), 'cases.jsonl': cases })
  git(folder, 'checkout', '-qb', 'change')

  commit(folder, { 'promptgate.yaml': configOf(stepByStep) })
  const { result } = await evaluate(folder, ['check', '--base', 'main'], env)
  const [variant] = result.suites[0].variants
  const percent = ({ passed, total }) => (100 * passed) / total
  expect([percent(variant.base), percent(variant)]).toEqual([published.direct, published.stepByStep])
  expect(variant.difference).toMatchObject({ pairs: 250, worse: published.worse, better: published.better })
  expect([result.verdict, variant.counts.regressed + variant.counts.unconfirmed]).toEqual(['fail', published.worse])

  commit(folder, { 'promptgate.yaml': configOf(stepByStep, 'net') })
  expect((await evaluate(folder, ['check', '--base', 'main'], env)).result.verdict).toBe(published.net)
})
