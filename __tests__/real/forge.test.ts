import { execFile } from 'node:child_process'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ACCEPT, breaking, reworded, shopFiles, shout, WORDS } from '../action/shop.js'
import { bundleFolder } from '../support/bundle.js'
import { modelServer } from '../support/model-server.js'
import { cleanEnvironment, commit, git, jsonl, temporaryFolder, writeFiles } from '../support/project.js'
import { startGitea } from './gitea.js'

const WORKFLOW = '.github/workflows/promptgate.yml'
const VENDORED = '.github/actions/promptgate'
const REPO = '/repos/acme/app'
const fromRoot = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

/** act, with no container: the job runs in a copy of `workspace`, on the `node` of this machine. */
function act(workspace, { event, event_name: name, token, ...context }, model) {
  const home = temporaryFolder({ 'event.json': event })
  const variables = {
    GITHUB_API_URL: context.api_url,
    GITHUB_SERVER_URL: context.server_url,
    GITHUB_REPOSITORY: context.repository,
    GITHUB_RUN_ID: context.run_id,
    GITHUB_RUN_NUMBER: context.run_number,
    GITHUB_REF: context.ref,
    OPENAI_BASE_URL: model.env.OPENAI_BASE_URL,
  }
  const args = [
    ...[name, '--eventpath', join(home, 'event.json'), '--actor', context.actor],
    ...['--platform', 'ubuntu-latest=-self-hosted', '--container-daemon-socket', '-', '--action-offline-mode'],
    ...['--no-cache-server', '--artifact-server-addr', '127.0.0.1', '--cache-server-addr', '127.0.0.1'],
    ...['--secret', `GITHUB_TOKEN=${token}`, '--secret', `OPENAI_API_KEY=${model.env.OPENAI_API_KEY}`],
    ...Object.entries(variables).flatMap((variable) => ['--env', variable.join('=')]),
  ]
  const env = { ...cleanEnvironment, HOME: home, ACT_DISABLE_VERSION_CHECK: '1' }
  return new Promise((resolve) => {
    execFile('act', args, { cwd: workspace, env }, (error, out, err) => resolve({ passed: !error, log: out + err }))
  })
}

/** A private repo on Gitea, with the example workflow and the Action vendored. Its first push is waiting for a runner. */
async function forge() {
  const [gitea, model] = await Promise.all([startGitea(), modelServer(shout)])
  const dev = gitea.user('dev')
  const runner = await gitea.runner()
  await dev.api('POST', '/orgs', { username: 'acme' })
  await dev.api('POST', '/orgs/acme/repos', { name: 'app', default_branch: 'main', private: true })
  const remote = `${gitea.url}/acme/app.git`
  const withToken = remote.replace('//', `//dev:${dev.token}@`)

  const clone = temporaryFolder({
    ...shopFiles(),
    'cases.jsonl': jsonl(WORDS.map((word, index) => ({ id: `fruit-${index}`, word, expected: word.toUpperCase() }))),
    [WORKFLOW]: fromRoot('examples/support-triage/workflow.yml').replace('OWNER/promptgate@main', `./${VENDORED}`),
    [`${VENDORED}/action.yml`]: fromRoot('action.yml'),
  })
  cpSync(bundleFolder, join(clone, VENDORED, 'dist'), { recursive: true })
  git(clone, 'init', '-q', '-b', 'main')

  function push(branch, files, from = '') {
    if (from) git(clone, 'checkout', '-q', '-b', branch, from)
    writeFiles(clone, files)
    const pushed = commit(clone, {})
    git(clone, 'push', '-q', withToken, branch)
    return pushed
  }
  push('main', {})

  /** Takes the job that Gitea has queued, with its payload and default token, and runs it on a depth-1 checkout. */
  async function nextJob() {
    const task = await runner.nextTask()
    const workspace = temporaryFolder()
    git(workspace, 'init', '-q')
    git(workspace, 'fetch', '-q', '--depth=1', withToken, `${task.context.sha}:refs/remotes/origin/job`)
    git(workspace, 'checkout', '-q', '--detach', task.context.sha)
    git(workspace, 'remote', 'add', 'origin', remote)
    const before = model.requests.length
    const { passed, log } = await act(workspace, task.context, model)
    await runner.finish(task, passed)
    return { passed, log, calls: model.requests.length - before }
  }

  async function expectJob(expected) {
    const { log, ...job } = await nextJob()
    expect(job, log).toMatchObject(expected)
    return log
  }

  return {
    gitea,
    dev,
    push,
    expectJob,
    storedRefs: () => git(clone, 'ls-remote', withToken, 'refs/promptgate/*'),
    open: async (head, base) => (await dev.api('POST', `${REPO}/pulls`, { head, base, title: head })).number,
    comments: (number) => dev.api('GET', `${REPO}/issues/${number}/comments`),
  }
}

test('a push stores a baseline, a break gets one red comment, and its fix turns that comment green', async () => {
  const { dev, push, open, comments, expectJob, storedRefs } = await forge()
  await expectJob({ passed: true, calls: WORDS.length })
  expect(storedRefs()).toContain('refs/promptgate/')

  push('change', breaking('banana'), 'main')
  const number = await open('change', 'main')
  expect(await expectJob({ passed: false })).toContain('verdict=fail')
  const red = await comments(number)
  expect(red).toMatchObject([{ user: { login: 'gitea-actions' } }])
  expect(red[0].body).toMatch(/## ❌.*fruit-1.*Input.*banana.*expected.*```diff\n.*BANANA.*spoilt banana/s)

  push('change', reworded())
  await expectJob({ passed: true, calls: WORDS.length })
  expect(await comments(number)).toMatchObject([{ id: red[0].id, body: expect.stringContaining('## ✅') }])

  await dev.api('POST', `${REPO}/pulls/${number}/merge`, { Do: 'squash' })
  await expectJob({ passed: true, calls: 0 })
})

test('release branches and stacked pull requests are each held against their own base', async () => {
  const { push, open, comments, expectJob } = await forge()
  await expectJob({ passed: true })
  const release = push('release/1', breaking('apple'), 'main')
  await expectJob({ passed: true, calls: WORDS.length })

  const parent = push('parent', reworded('Spoil: apple Please.'), 'release/1')
  const first = await open('parent', 'release/1')
  await expectJob({ passed: true, calls: WORDS.length })
  expect((await comments(first))[0].body).toContain(release.slice(0, 7))

  push('child', { 'README.md': 'Docs' }, 'parent')
  const second = await open('child', 'parent')
  await expectJob({ passed: true, calls: 0 })
  push('child', breaking('apple', 'cherry'))
  await expectJob({ passed: false })
  const [{ body }] = await comments(second)
  expect(body).toMatch(/1 confirmed regression.*spoilt cherry/s)
  expect(body).toContain(parent.slice(0, 7))
})

test("a writer's label accepts a regression with the default token, and that of a team without write access does not", async () => {
  const { gitea, dev, push, open, comments, expectJob } = await forge()
  await expectJob({ passed: true })
  push('change', breaking('banana'), 'main')
  const number = await open('change', 'main')
  await expectJob({ passed: false })

  const [writer, triager] = [gitea.user('writer'), gitea.user('triager')]
  await dev.api('PUT', `${REPO}/collaborators/writer`, { permission: 'write' })
  const label = await dev.api('POST', `${REPO}/labels`, { name: ACCEPT, color: '#cc0000' })
  await writer.api('POST', `${REPO}/issues/${number}/labels`, { labels: [label.id] })
  await expectJob({ passed: true, calls: 0 })
  expect(await comments(number)).toMatchObject([{ body: expect.stringMatching(/accepted.*writer.*banana/is) }])

  await writer.api('DELETE', `${REPO}/issues/${number}/labels/${label.id}`)
  await expectJob({ passed: false, calls: 0 })

  const units = { 'repo.code': 'read', 'repo.issues': 'write', 'repo.pulls': 'write' }
  const team = await dev.api('POST', '/orgs/acme/teams', {
    name: 'triage',
    includes_all_repositories: true,
    units_map: units,
  })
  await dev.api('PUT', `/teams/${team.id}/members/triager`)
  await triager.api('POST', `${REPO}/issues/${number}/labels`, { labels: [label.id] })
  await expectJob({ passed: false, calls: 0 })
  expect((await comments(number))[0].body).toContain('does not count')
})
