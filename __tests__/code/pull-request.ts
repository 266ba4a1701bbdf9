import { join } from 'node:path'
import { expect } from 'vitest'
import { evaluate, readIfThere, startBundle } from '../support/bundle.js'
import { commit, git, temporaryFolder, temporaryRepository } from '../support/project.js'
import { programsPath } from './support.js'

export const configWith = (target) => ({
  suites: {
    app: {
      variants: { current: { target } },
      cases: ['red', 'green'].map((word) => ({ id: word, word, expected: `is ${word}` })),
    },
  },
})

/** Application code that answers both cases rightly, or with `broken` gets `red` wrong. It logs each call. */
export const jsLogic = (broken, declaration = 'export const describe =') => `
${declaration} (word) => {
  process.getBuiltinModule('fs').appendFileSync(process.env.CALL_LOG, word + '\\n')
  return word === 'red' && ${broken} ? 'is blue' : 'is ' + word
}`
export const pythonLogic = (broken) => `import os
def describe(word):
    with open(os.environ["CALL_LOG"], "a") as log: log.write(word + "\\n")
    return "is blue" if word == "red" and ${broken ? 'True' : 'False'} else "is " + word`

/** A repository on a branch of its own, with ways to store main's baseline and to check the branch. */
export function pullRequest(files) {
  const { folder } = temporaryRepository({ '.gitignore': 'node_modules/\n.venv/\nbuilt/\n', ...files })
  const log = join(temporaryFolder(), 'calls')
  const env = { CALL_LOG: log, PATH: programsPath }
  return {
    folder,
    env,
    calls: () => readIfThere(log) ?? '',
    async storeBaseline() {
      const event = temporaryFolder({ 'event.json': { repository: { default_branch: 'main' } }, output: '' })
      const pushed = await startBundle('action', folder, [], {
        ...env,
        GITHUB_EVENT_NAME: 'push',
        GITHUB_EVENT_PATH: join(event, 'event.json'),
        GITHUB_OUTPUT: join(event, 'output'),
        GITHUB_REF: 'refs/heads/main',
        GITHUB_REPOSITORY: 'dev/app',
        GITHUB_SHA: git(folder, 'rev-parse', 'HEAD'),
        RUNNER_TEMP: event,
      }).finished
      expect(pushed.code, pushed.stdout + pushed.stderr).toBe(0)
      expect(git(folder, 'ls-remote', 'origin', 'refs/promptgate/*')).not.toBe('')
    },
    addToMain(changes) {
      commit(folder, changes)
      git(folder, 'push', '-q')
    },
    change(changes) {
      git(folder, 'checkout', '-qB', 'change')
      commit(folder, changes)
    },
    check: () => evaluate(folder, ['check', '--base', 'main'], env),
  }
}

export function expectConfirmedBreak({ code, result, markdown, stdout, stderr }) {
  expect(code, stdout + stderr).toBe(1)
  const { cases } = result.suites[0].variants[0]
  expect(Object.fromEntries(cases.map(({ id, change }) => [id, change]))).toEqual({ red: 'regressed', green: 'same' })
  expect(markdown).toMatch(/^- ?is red\n\+ ?is blue$/m)
}
