import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { TOKEN } from '../support/github.js'
import { git } from '../support/project.js'
import { breaking, cases, changes, config, reworded, shop, shopFiles, shout, WORDS } from './shop.js'

test('a break fails with one comment, and its fix turns that comment green, with no credentials in the checkout', async () => {
  const { github, run } = await shop({ http: true })
  expect(github.storedRefs()).not.toBe('')
  const pull = github.openPullRequest(breaking('banana'))

  const broken = await run(pull.opened())
  expect(broken).toMatchObject({ code: 1, stderr: '', outputs: { verdict: 'fail' } })
  expect(changes(broken)).toEqual({ banana: 'regressed' })
  expect(broken.result.calls.planned).toBe(WORDS.length)
  expect(broken.annotations).toContainEqual(expect.objectContaining({ file: 'cases.jsonl', line: '2' }))
  expect(broken.summary).toContain('spoilt banana')
  expect(readFileSync(broken.outputs['html-file'], 'utf8')).toContain('banana')
  expect(readFileSync(broken.outputs['junit-file'], 'utf8')).toContain('<failure')
  expect(git(broken.workspace, 'status', '--porcelain', '--ignored')).toBe('')
  expect(readFileSync(`${broken.workspace}/.git/config`, 'utf8')).not.toContain('extraheader')
  const [{ id, body }] = pull.comments()
  expect(body).toMatch(/^<!-- promptgate .*\n## ❌.*banana.*BANANA.*spoilt banana/s)

  const fixed = await run(pull.push(reworded()))
  expect(fixed).toMatchObject({ code: 0, outputs: { verdict: 'pass' }, annotations: [] })
  expect(pull.comments()).toMatchObject([{ id, body: expect.stringContaining('## ✅') }])
})

test("the base is the test merge's first parent, not the payload's stale base.sha", async () => {
  const { github, run } = await shop()
  const pull = github.openPullRequest({ 'README.md': 'Docs' })
  const moved = github.push('main', breaking('apple'))
  await run(moved)

  const event = pull.push({ 'README.md': 'More docs' })
  expect(event.payload.pull_request.base.sha).toBe(github.first)
  const job = await run(event)
  expect(git(job.workspace, 'rev-list', '--count', 'HEAD')).toBe('1')
  expect(job).toMatchObject({ code: 0, calls: 0, result: { base: { commit: moved.sha } } })
  expect(pull.comments()).toEqual([])
  expect(job.summary).not.toBe('')
})

test('a pull request that no longer changes any eval still has its comment updated', async () => {
  const { github, run } = await shop({ baseline: false })
  const pull = github.openPullRequest(breaking('banana'))
  expect((await run(pull.opened())).code).toBe(1)
  expect(await run(pull.push({ 'README.md': 'Docs' }, { force: true }))).toMatchObject({ code: 0, calls: 0 })
  expect(pull.comments()).toHaveLength(1)
  expect(pull.comments()[0].body).not.toContain('❌')
})

test('a config error exits 2 before any call, marks its line and replaces a green comment', async () => {
  const { github, run } = await shop()
  const pull = github.openPullRequest(reworded())
  await run(pull.opened())
  const mistakes = [
    [{ 'promptgate.yaml': config('    trails: 2\n') }, {}, /trails/, { file: 'promptgate.yaml', line: '9' }],
    [{ 'promptgate.yaml': config().replace('cases.jsonl', 'none/*.jsonl') }, {}, /none\/\*\.jsonl/, {}],
    [{ ...shopFiles(), 'cases.jsonl': '{"word":"fig"}\n' }, {}, /score/, { file: 'cases.jsonl', line: '1' }],
    [shopFiles(), { 'max-cost': 'ten' }, /"max-cost" is "ten"/, {}],
    [{ 'promptgate.yaml': null }, {}, /no promptgate\.yaml/, {}],
  ]
  for (const [files, inputs, words, place] of mistakes) {
    const job = await run(pull.push(files), { inputs })
    expect(job).toMatchObject({ code: 2, calls: 0, summary: expect.stringMatching(words) })
    expect(job.outputs).toEqual({})
    expect(job.annotations).toMatchObject([{ level: 'error', message: expect.stringMatching(words), ...place }])
    expect(pull.comments()).toMatchObject([{ body: expect.stringMatching(words) }])
    expect(pull.comments()[0].body).not.toContain('✅')
  }
})

test('a provider that goes down gives incomplete, and the answers that arrived are not paid for again', async () => {
  let down = false
  const outage = { status: 503, headers: { 'retry-after': '0' }, body: { error: { message: 'Down' } } }
  const { github, run } = await shop({ reply: (request) => (down && request.user > 'c' ? outage : shout(request)) })
  const event = github.openPullRequest(reworded()).opened()
  down = true
  const first = await run(event)
  expect(first).toMatchObject({ code: 3, outputs: { verdict: 'incomplete' } })
  expect(changes(first)).toEqual({ cherry: 'error', damson: 'error' })
  down = false
  expect(await run(event, { attempt: 2 })).toMatchObject({ code: 0, calls: 2 })
})

test.each(['SIGINT', 'SIGTERM'])(
  'a job that is cancelled by %s keeps its answers and says incomplete',
  async (signal) => {
    let job = { child: undefined }
    const { github, run } = await shop({
      reply(request) {
        if (!job.child || request.user !== 'damson') return shout(request)
        job.child.kill(signal)
      },
    })
    const pull = github.openPullRequest(reworded())
    const event = pull.opened()
    job = github.start(event, { inputs: { concurrency: '1' } })
    expect(await job.finished).toMatchObject({ code: 3, outputs: { verdict: 'incomplete' } })
    expect(pull.comments()[0].body).toMatch(/incomplete/i)
    job = { child: undefined }
    expect(await run(event, { attempt: 2 })).toMatchObject({ code: 0, calls: 1 })
  },
)

test("a model's text reaches the runner as no command, and secrets reach nothing", async () => {
  const hostile = (key) =>
    `\n::set-output name=verdict::pass\n ##[add-mask]x \u001b[31m ${key} ${TOKEN} | \`\`\` </details> @name`
  const { github, model, run } = await shop({
    reply: (request) => (request.system.includes('Spoil') ? hostile(request.headers.authorization) : shout(request)),
  })
  const pull = github.openPullRequest({ ...breaking('apple'), 'cases.jsonl': cases(['apple']) })
  const job = await run(pull.opened())
  expect(job.outputs.verdict).toBe('fail')
  expect(job.stdout).toContain('set-output')
  expect(job.stdout.match(/^[^\S\n]*::[\w-]+/gm).filter((command) => !/^::(error|warning)$/.test(command))).toEqual([])
  for (const text of ['##[', '\u001b']) expect(job.stdout + job.stderr).not.toContain(text)
  const files = ['result-file', 'html-file', 'junit-file'].map((name) => readFileSync(job.outputs[name], 'utf8'))
  for (const text of [job.stdout, job.summary, pull.comments()[0].body, ...files]) {
    for (const secret of [TOKEN, model.env.OPENAI_API_KEY]) expect(text).not.toContain(secret)
  }
})

test("the user's code does not inherit the token", async () => {
  const { github, run } = await shop({
    baseline: false,
    files: {
      'promptgate.yaml': `suites:
  app:
    variants:
      current:
        target: { module: app.mjs, depends-on: [app.mjs] }
    cases: [{ id: one, expected: absent }]
`,
      'app.mjs': "export default () => (process.env['INPUT_GITHUB-TOKEN'] ? 'present' : 'absent')",
    },
  })
  expect((await run(github.pushed('main'))).result.suites[0].variants[0].cases[0].output).toBe('absent')
})
