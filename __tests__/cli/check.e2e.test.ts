import { basename, join } from 'node:path'
import { expect, test } from 'vitest'
import { evaluate } from '../support/in-process.js'
import { modelServer } from '../support/model-server.js'
import { commit, git, jsonl, temporaryFolder, temporaryRepository, writeFiles } from '../support/project.js'
import { changesOf, firstVariant, yesSuite } from '../support/suites.js'

const breaksQ1 = ({ system, user }) => (system.includes('Edited') && user === 'q1' ? 'no' : 'yes')

async function checkChange(before, after, reply, flags = []) {
  const server = await modelServer(reply)
  const repository = temporaryRepository(before)
  git(repository.folder, 'checkout', '-qb', 'change')
  commit(repository.folder, after)
  return { ...(await evaluate(repository.folder, ['check', ...flags], server.env)), ...repository, server }
}

test('names the broken case against the default branch, and leaves the repository as it was', async () => {
  const run = await checkChange(yesSuite(), { 'prompt.md': 'Edited.' }, breaksQ1)
  expect(run.code).toBe(1)
  expect(run.result).toMatchObject({
    verdict: 'fail',
    base: { commit: run.first },
    calls: { planned: 8, made: 8 + 15 + 5 + 12 },
  })
  expect(changesOf(run)).toEqual({ c0: 'same', c1: 'regressed', c2: 'same', c3: 'same' })
  expect(run.stdout).toContain('q1')
  expect(git(run.folder, 'status', '--porcelain')).toBe('')
  expect(git(run.origin, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
})

test('compares uncommitted changes, from a subfolder with spaces and accents', async () => {
  const server = await modelServer(breaksQ1)
  const inside = (files) => Object.fromEntries(Object.entries(files).map(([name, text]) => [`évals app/${name}`, text]))
  const { folder } = temporaryRepository(inside(yesSuite()))
  writeFiles(folder, inside({ 'prompt.md': 'Edited.' }))
  expect(changesOf(await evaluate(join(folder, 'évals app'), ['check'], server.env)).c1).toBe('regressed')
})

test('--base pins another base, which is used and named', async () => {
  const server = await modelServer(breaksQ1)
  const { folder } = temporaryRepository(yesSuite())
  git(folder, 'checkout', '-qb', 'release/1')
  const pinned = commit(folder, { 'prompt.md': 'Edited.' })
  git(folder, 'checkout', '-qb', 'change')
  commit(folder, { 'prompt.md': 'Edited twice.' })
  const run = await evaluate(folder, ['check', '--base', 'release/1'], server.env)
  expect(run.result).toMatchObject({ verdict: 'pass', base: { commit: pinned } })
  expect(run.stdout).toContain('release/1')
  expect((await evaluate(folder, ['check', '--base', 'no-such-branch'], server.env)).code).toBe(2)
})

test.each([
  ['adds promptgate', { 'README.md': 'An app.' }],
  ['mends a broken config', { ...yesSuite(), 'promptgate.yaml': 'suits: {}' }],
])('a change that %s has nothing to compare, and says so', async (_, before) => {
  const run = await checkChange(before, yesSuite(), () => 'yes')
  expect(run.result).toMatchObject({ verdict: 'pass', base: null })
  expect(firstVariant(run)).toMatchObject({ passed: 4, base: null })
  expect(run.markdown).toMatch(/nothing to compare/i)
  expect(run.markdown).not.toMatch(/no (confirmed )?regression/i)
})

test('a stricter check is no regression, and the headline says that checks changed', async () => {
  const run = await checkChange(yesSuite(), yesSuite({ suite: { checks: [{ contains: 'please' }] } }), () => 'yes')
  expect(run.result).toMatchObject({ verdict: 'pass', calls: { made: 4 } })
  expect(firstVariant(run)).toMatchObject({ passed: 0, base: { passed: 0 } })
  expect(run.markdown.split('\n')[0]).toMatch(/checks/)
})

test('a new output format with new checks does not hide the case that it breaks', async () => {
  const cases = jsonl([0, 1, 2].map((n) => ({ id: `c${n}`, question: `q${n}`, expected: { ok: true } })))
  const reply = ({ system, user }) => (system === 'JSON.' ? JSON.stringify({ ok: user !== 'q1' }) : 'yes')
  const run = await checkChange(yesSuite({ cases: 3 }), { 'prompt.md': 'JSON.', 'cases.jsonl': cases }, reply)
  expect(firstVariant(run).base.passed).toBe(3)
  expect(changesOf(run)).toEqual({ c0: 'changed', c1: 'regressed', c2: 'changed' })
})

test('a change that breaks only the extract is a regression', async () => {
  const tagged = (tag) => yesSuite({ cases: 1, suite: { extract: { tag } } })
  const run = await checkChange(tagged('answer'), tagged('anser'), () => '<answer>yes</answer>')
  expect(changesOf(run)).toEqual({ c0: 'regressed' })
})

test('added, removed and edited cases are listed apart and do not fail', async () => {
  const cases = [
    { id: 'c1', question: 'q1', expected: 'yes' },
    { id: 'c2', question: 'reworded', expected: 'yes' },
    { id: 'new', question: 'hard', expected: 'yes' },
  ]
  const run = await checkChange(yesSuite({ cases: 3 }), { 'cases.jsonl': jsonl(cases) }, ({ user }) =>
    /^q/.test(user) ? 'yes' : 'no',
  )
  expect(run.code).toBe(0)
  expect(changesOf(run)).toEqual({ c0: 'removed', c1: 'same', c2: 'edited', new: 'added' })
})

test('editing the last step of a chain makes no call for the first', async () => {
  const chain = (last) => {
    const steps = [
      { name: 'rate', user: 'Rate {{ question }}' },
      { name: 'select', user: `${last} {{ steps.rate }}` },
    ]
    return yesSuite({ suite: { variants: { current: { steps } } } })
  }
  const server = await modelServer(({ user }) => (user.startsWith('Rate') ? `rated ${user}` : 'yes'))
  const { folder } = temporaryRepository(chain('Select'))
  await evaluate(folder, ['run'], server.env)
  writeFiles(folder, chain('Pick'))
  expect((await evaluate(folder, ['check'], server.env)).code).toBe(0)
  expect(server.requests.slice(8).map(({ user }) => user.split(' ')[0])).toEqual(Array(4 * 6).fill('Pick'))
})

test('a chain is compared with the one step that it replaces, on the checks that both have', async () => {
  const steps = [
    { name: 'think', user: 'Think {{ question }}' },
    { name: 'answer', system: 'Edited.', user: '{{ question }}' },
  ]
  const after = yesSuite({ suite: { variants: { current: { steps } }, checks: [{ contains: 'hmm', step: 'think' }] } })
  const run = await checkChange(yesSuite(), after, breaksQ1)
  expect(changesOf(run)).toEqual({ c0: 'same', c1: 'regressed', c2: 'same', c3: 'same' })
})

test('a changed prompt with an unchanged recording is incomplete', async () => {
  const variants = { current: { system: { file: 'prompt.md' }, user: '{{ question }}', recorded: 'answers.jsonl' } }
  const before = {
    ...yesSuite({ cases: 1, suite: { variants } }),
    'answers.jsonl': jsonl([{ id: 'c0', output: 'yes' }]),
  }
  expect((await checkChange(before, { 'prompt.md': 'Edited.' }, () => 'yes')).code).toBe(3)
})

test('a dry run counts both sides and calls nothing', async () => {
  const run = await checkChange(yesSuite(), { 'prompt.md': 'Edited.' }, breaksQ1, ['--dry-run'])
  expect([run.code, run.server.requests.length]).toEqual([0, 0])
  expect(run.result).toMatchObject({ verdict: null, calls: { planned: 8, made: 0 } })
})

const edited = { 'prompt.md': 'Edited.' }
const BROKEN_C1 = { c0: 'same', c1: 'regressed', c2: 'same', c3: 'same' }
const config = yesSuite()['promptgate.yaml']
const { main } = config.suites
const casesWith = (fields, length = 4) =>
  jsonl(Array.from({ length }, (_, n) => ({ id: `c${n}`, question: `q${n}`, expected: 'yes', ...fields(n) })))

test.each([
  [
    'renames its suite and adds another',
    {
      'promptgate.yaml': {
        suites: { renamed: main, other: { ...main, variants: { v: { user: 'Hi' } }, cases: [{ expected: 'yes' }] } },
      },
    },
  ],
  [
    'renames its variant and adds another',
    yesSuite({ suite: { variants: { renamed: main.variants.current, other: { user: '{{ question }}?' } } } }),
  ],
  ['renames the config', { 'promptgate.yaml': null, 'promptgate.yml': config }],
])('a break is found in a change that also %s', async (_, change) => {
  expect(changesOf(await checkChange(yesSuite(), { ...change, ...edited }, breaksQ1))).toEqual(BROKEN_C1)
})

test('a config that moves to another folder is compared with its old self', async () => {
  const files = Object.entries({ ...yesSuite(), ...edited })
  const moved = Object.fromEntries(
    files.flatMap(([name, text]) => [
      [name, null],
      [`evals/${name}`, text],
    ]),
  )
  expect(changesOf(await checkChange(yesSuite(), moved, breaksQ1, ['--config', 'evals']))).toEqual(BROKEN_C1)
})

test('variants that replace others are held against those that went away', async () => {
  const on = (model) => yesSuite({ cases: 1, suite: { model } })
  const reply = ({ body }) => (body.model === 'd' ? 'no' : 'yes')
  const run = await checkChange(on(['openai:a', 'openai:b']), on(['openai:c', 'openai:d']), reply)
  expect([run.code, ...run.result.suites[0].variants.map(({ cases }) => cases[0].change)]).toEqual([
    1,
    'same',
    'regressed',
  ])
})

test('cases that no commit has serve the base too', async () => {
  const run = await checkChange({ ...yesSuite(), '.gitignore': 'cases.jsonl' }, edited, breaksQ1)
  expect(changesOf(run)).toEqual(BROKEN_C1)
})

test('so do cases outside the repository', async () => {
  const outside = basename(temporaryFolder({ 'cases.jsonl': casesWith(() => ({})) }))
  const run = await checkChange(yesSuite({ suite: { cases: `../${outside}/*.jsonl` } }), edited, breaksQ1)
  expect(changesOf(run)).toEqual(BROKEN_C1)
})

test('with a prompt that no commit has, a failing case is incomplete; committing a forgotten one mends the base', async () => {
  const before = { ...yesSuite(), '.gitignore': 'prompt.md' }
  const run = await checkChange(before, edited, breaksQ1)
  expect([run.code, changesOf(run).c1, run.server.requests.length]).toEqual([3, 'uncompared', 4])
  expect(run.stdout).toMatch(/there is no file prompt\.md.*commit that file/)
  expect((await checkChange(before, { '.gitignore': null }, breaksQ1)).result).toMatchObject({
    verdict: 'pass',
    base: null,
  })
})

test('a broken base quotes no holdout case', async () => {
  const held = { id: 'zebra', question: 'q0', holdout: true }
  const run = await checkChange(
    { ...yesSuite(), 'cases.jsonl': jsonl([held]) },
    { 'cases.jsonl': jsonl([{ ...held, expected: 'yes' }]) },
    breaksQ1,
  )
  expect(run.result.nothingToCompare).toContain('cases.jsonl:1')
  expect(run.stdout + run.markdown + JSON.stringify(run.result)).not.toContain('zebra')
})

test('new ids on top of a new output format do not hide the case that it breaks', async () => {
  const after = { 'prompt.md': 'JSON.', 'cases.jsonl': casesWith((n) => ({ id: `n${n}`, expected: { ok: true } })) }
  const reply = ({ system, user }) => (system === 'JSON.' ? JSON.stringify({ ok: user !== 'q1' }) : 'yes')
  const run = await checkChange(yesSuite(), after, reply)
  expect(changesOf(run)).toMatchObject({ n0: 'changed', n1: 'regressed' })
  expect(run.result.headline).toContain('checks changed')
})

test('a check that goes along with all the cases is named in the headline', async () => {
  const after = { ...yesSuite(), 'cases.jsonl': casesWith((n) => ({ id: `n${n}`, question: `z${n}` })) }
  const run = await checkChange(yesSuite({ suite: { checks: [{ contains: 'y' }] } }), after, breaksQ1)
  expect(run.result.headline).toContain('checks changed')
})

test('new ids do not hide a break in what a prompt function imports', async () => {
  const before = {
    ...yesSuite({ suite: { variants: { current: { prompt: { module: 'prompt.mjs' } } } } }),
    'prompt.mjs': `import system from './system.mjs'
      export default ({ question }) => [{ role: 'system', content: system }, { role: 'user', content: question }]`,
    'system.mjs': "export default 'Say yes.'",
  }
  const after = { 'system.mjs': "export default 'Edited.'", 'cases.jsonl': casesWith((n) => ({ id: `n${n}` })) }
  expect(changesOf(await checkChange(before, after, breaksQ1)).n1).toBe('regressed')
})

test('a case that is edited in a field which only another variant reads is still compared', async () => {
  const variants = { ...main.variants, hinted: { user: '{{ question }} {{ hint }}' } }
  const before = { ...yesSuite({ suite: { variants } }), 'cases.jsonl': casesWith(() => ({ hint: 'old' })) }
  const after = { ...edited, 'cases.jsonl': casesWith((n) => ({ hint: n === 1 ? 'new' : 'old' })) }
  const run = await checkChange(before, after, breaksQ1)
  expect(changesOf(run)).toEqual(BROKEN_C1)
  expect(run.result.suites[0].variants[1].cases[1].change).toBe('edited')
})

test('a step that is renamed and broken at once is still read by its check', async () => {
  const chain = (name, system) => {
    const steps = [
      { name, system, user: '{{ question }}' },
      { name: 'last', user: `Given {{ steps.${name} }}` },
    ]
    return yesSuite({ suite: { variants: { current: { steps } }, checks: [{ equals: 'yes', step: name }] } })
  }
  expect(changesOf(await checkChange(chain('old', 'Say yes.'), chain('new', 'Edited.'), breaksQ1))).toEqual(BROKEN_C1)
})

test.each([
  ['meets', ['q0', 'hard'], 'fail'],
  ['misses', ['q0', 'q1', 'hard'], 'pass'],
])('editing a case below a limit that the whole base %s', async (_, failing, verdict) => {
  const after = { 'cases.jsonl': casesWith((n) => (n === 1 ? { question: 'hard' } : {})) }
  const reply = ({ user }) => (failing.includes(user) ? 'no' : 'yes')
  const run = await checkChange(yesSuite({ suite: { 'min-pass-rate': 0.75 } }), after, reply)
  expect(run.result).toMatchObject({ verdict, grounds: [{ kind: 'limit' }] })
})

test('a row for a new case does not pass for recording a changed prompt again', async () => {
  const variants = { current: { ...main.variants.current, recorded: 'answers.jsonl' } }
  const recorded = (cases, output = 'yes') => ({
    ...yesSuite({ cases, suite: { variants } }),
    'answers.jsonl': jsonl(
      Array.from({ length: cases }, (_, n) => ({ id: `c${n}`, output: n === 0 ? output : 'yes' })),
    ),
  })
  expect((await checkChange(recorded(2), { ...recorded(3), ...edited }, breaksQ1)).code).toBe(3)
  expect((await checkChange(recorded(2, 'no'), { ...recorded(3), ...edited }, breaksQ1)).code).toBe(0)
  const reworded = { 'cases.jsonl': casesWith((n) => (n === 1 ? { question: 'new' } : {}), 2) }
  expect((await checkChange(recorded(2), reworded, breaksQ1)).markdown).toContain('recorded for the old input')
})

test.each([
  ['yes', 'pass'],
  ['no', 'incomplete'],
])('a change that answers %s where the base’s code throws is %s', async (answer, verdict) => {
  const app = (onQ1) => ({
    ...yesSuite({
      cases: 2,
      suite: { variants: { current: { target: { module: 'app.mjs', 'depends-on': 'app.mjs' } } } },
    }),
    'app.mjs': `export default ({ question }) => { if (question === 'q1') ${onQ1}; return 'yes' }`,
  })
  const run = await checkChange(app("throw new Error('boom')"), app(`return '${answer}'`), breaksQ1)
  expect(run.result.verdict).toBe(verdict)
  expect(run.markdown).toContain('boom')
})
