import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { load as parse } from 'js-yaml'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { changes, shop } from '../action/shop.js'
import { numbers, obey, spoiling } from '../gate/story.js'
import { evaluate, promptgate } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { commit, git, temporaryFolder, temporaryRepository } from '../support/project.js'
import { casesFile, harnessConfig, script } from './scripts.js'

const files = { 'prompt.md': 'Say yes.', ...script(), ...casesFile(numbers(0, 3)) }

test('check -- COMMAND confirms a break in the example, with its input and output', async () => {
  const example = temporaryFolder()
  cpSync(new URL('../../examples/script-harness', import.meta.url), example, { recursive: true })
  const read = (path) => readFileSync(join(example, path), 'utf8')
  const paths = ['triage.mjs', 'evals/run.mjs', 'evals/cases.json']
  const { folder } = temporaryRepository(Object.fromEntries(paths.map((path) => [path, read(path)])))
  const model = await modelServer(({ system, user }) =>
    user.includes('money') && system.includes('refund') ? 'refund' : user.includes('Where') ? 'delivery' : 'other',
  )
  git(folder, 'checkout', '-qb', 'change')
  commit(folder, { 'triage.mjs': read('triage.mjs').replace('refund, ', '') })

  const { code, result, markdown } = await evaluateCommand(folder, 'check', ['node', 'evals/run.mjs'], model.env)
  expect([code, changes({ result })]).toEqual([1, { broken: 'regressed' }])
  expect(markdown).toContain("promptgate check --base main -- 'node evals/run.mjs'")
  expect(markdown).toContain('I want my money back.')
  expect(markdown).toMatch(/^- ?refund\n\+ ?other$/m)
  expect(git(folder, 'status', '--short')).toBe('')
})

async function evaluateCommand(folder, verb, words, env) {
  const [json, markdown] = ['result.json', 'report.md'].map((name) => join(temporaryFolder(), name))
  const exit = await promptgate(folder, [verb, '--json', json, '--markdown', markdown, '--', ...words], env)
  return { ...exit, result: JSON.parse(readFileSync(json, 'utf8')), markdown: readFileSync(markdown, 'utf8') }
}

test('the "run" input gives a baseline and a comment, and a fork\'s script never runs with the key', async () => {
  const inputs = { run: 'node run.mjs' }
  const { github, run } = await shop({ files, reply: obey, baseline: false })
  expect((await run(github.pushed('main'), { inputs })).code).toBe(0)
  const pull = github.openPullRequest({ 'prompt.md': spoiling(1) })
  expect(changes(await run(pull.opened(), { inputs }))).toEqual({ c1: 'regressed' })
  expect(pull.comments()).toMatchObject([{ body: expect.stringContaining('Is q1 so?') }])

  const refactor = script('write(await Promise.all(cases.map(grade)))')
  const keyless = await run(github.openPullRequest(refactor, { fork: true, author: 'visitor' }).opened(), { inputs })
  expect(keyless).toMatchObject({ code: 0, calls: 0 })

  const mark = join(temporaryFolder(), 'ran')
  const fork = github.openPullRequest(script(`writeFileSync(${JSON.stringify(mark)}, '')`), {
    fork: true,
    author: 'visitor',
  })
  const approved = await run(github.asTarget(fork.label('promptgate:run')), { inputs })
  expect(approved).toMatchObject({ code: 3, calls: 0, summary: expect.stringContaining('never run with') })
  expect(existsSync(mark)).toBe(false)
})

test('the pull request that makes a script write its results needs no base', async () => {
  const { github, run } = await shop({ files: { ...files, ...script('') }, reply: obey, baseline: false })
  const workflow = { '.github/workflows/evals.yml': 'uses: me/promptgate@main' }
  const pull = github.openPullRequest({ ...script(), ...workflow, 'prompt.md': spoiling(1) })
  expect(await run(pull.opened(), { inputs: { run: 'node run.mjs' } })).toMatchObject({ code: 0, calls: 3 })
})

test('a secret in a result is neither stored nor shown', async () => {
  const SHOP_TOKEN = 'tok"en-0123456789abcdef'
  const leaking = script(`const leak = process.env.SHOP_TOKEN
    write([{ id: 'a' + leak, passed: false, input: leak, output: leak, reason: leak }])`)
  const folder = temporaryFolder({ ...files, ...leaking })
  const { stdout, markdown } = await evaluateCommand(folder, 'run', ['node run.mjs'], { SHOP_TOKEN })
  const stored = globSync('.promptgate/answers/**', { cwd: folder, absolute: true }).map((path) => readFileSync(path))
  expect(stored.join()).toContain('"results"')
  expect(stdout + markdown + stored.join()).not.toContain('0123456789abcdef')
})

test("a fork's config cannot bring a command of its own", async () => {
  const { github, run } = await shop({ files: { ...files, ...harnessConfig() }, reply: obey })
  const mark = join(temporaryFolder(), 'ran')
  const harness = { command: `touch ${mark}` }
  for (const suites of [{ evals: { harness } }, { other: { harness } }]) {
    const fork = github.openPullRequest({ 'promptgate.yaml': { suites } }, { fork: true, author: 'visitor' })
    expect((await run(github.asTarget(fork.label('promptgate:run')))).code).toBeGreaterThan(1)
  }
  expect(existsSync(mark)).toBe(false)
})

test('a dry run does not start the harness, and bad settings are found before it runs', async () => {
  const touching = { command: 'touch ran' }
  const folder = temporaryFolder(harnessConfig(touching))
  expect((await evaluate(folder, ['run', '--dry-run'])).code).toBe(0)
  expect(existsSync(join(folder, 'ran'))).toBe(false)
  for (const [config, message] of [
    [harnessConfig({ pytest: 'evals' }), 'exactly one of'],
    [harnessConfig({ results: { pattern: '(\\w+)' } }), '"pattern" lacks a group'],
    [harnessConfig({}, { cases: 'cases.jsonl' }), '"cases" does not go with "harness"'],
  ]) {
    expect(await promptgate(temporaryFolder(config), ['run'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    })
  }
})

test.each([
  [
    { 'evals/test_bot.py': 'import anthropic\ndef test_a(): pass', 'requirements.txt': '' },
    ['pip install -r requirements.txt pytest', 'python -m pytest evals', 'ANTHROPIC_API_KEY'],
  ],
  [
    { 'evals/run_evals.py': 'key = os.environ["GROQ_API_KEY"]', 'uv.lock': '' },
    ['pip install uv', 'uv run python -m evals.run_evals', 'GROQ_API_KEY'],
  ],
  [
    {
      'evaluation/run.py': 'import openai\nfrom metrics import score',
      'evaluation/metrics.py': '',
      'evaluation/requirements.txt': '',
    },
    ['pip install -r evaluation/requirements.txt', 'python evaluation/run.py', 'OPENAI_API_KEY'],
  ],
  [
    { 'evals/test_bot.py': 'import openai\ndef test_a(): pass', 'pyproject.toml': '[tool.ruff]' },
    ['pip install pytest', 'python -m pytest evals', 'OPENAI_API_KEY'],
  ],
  [
    {
      'package.json': { scripts: { 'test:evals': 'vitest run evals' } },
      'package-lock.json': {},
      'a.ts': "import A from 'openai'",
    },
    ['npm ci', 'npm run test:evals', 'OPENAI_API_KEY'],
  ],
])('init writes the workflow for the evals in %j', async (project, [install, command, key]) => {
  const { folder } = temporaryRepository(project)
  expect((await promptgate(folder, ['init', '--uses', 'me/promptgate@main'])).stdout).toContain(`run -- ${command}`)
  const { steps } = parse(readFileSync(join(folder, '.github/workflows/promptgate.yml'), 'utf8')).jobs.promptgate
  expect(steps.slice(-2)).toEqual([
    { run: install },
    { uses: 'me/promptgate@main', with: { run: command }, env: { [key]: `\${{ secrets.${key} }}` } },
  ])
  expect(git(folder, 'status', '--short')).toBe('?? .github/')
})

test('a scheduled refresh reports the case that the model now gets wrong', async () => {
  const inputs = { run: 'node run.mjs' }
  let hasDrifted = false
  const reply = ({ user }) => (hasDrifted && user.includes('q1') ? 'no' : 'yes')
  const { github, run } = await shop({ files, reply, baseline: false })
  await run(github.pushed('main'), { inputs })
  hasDrifted = true
  expect(changes(await run(github.schedule(), { inputs }))).toEqual({ c1: 'drifted' })
})
