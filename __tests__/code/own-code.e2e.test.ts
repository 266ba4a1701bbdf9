import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { modelServer, serve } from '../support/model-server.js'
import { temporaryFolder, writeFiles } from '../support/project.js'
import { configWith, pullRequest } from './pull-request.js'
import { python } from './support.js'

// In each story the baseline passes `red`, and then both sides fail it. That is drift only if the base ran its own code.

const js = (expression) => `import fs from 'node:fs'
  import { execSync } from 'node:child_process'
  const text = (path) => fs.readFileSync(path, 'utf8')
  const answer = async ({ word }) => (word === 'red' ? ${expression} : 'is ' + word)
  if (process.argv[2]) console.log(await answer(JSON.parse(text(0))))
  export default answer`
const py = (expression) => `import json, os, sys, urllib.request
def answer(case): return ${expression} if case["word"] == "red" else "is " + case["word"]
if __name__ == "__main__": print(answer(json.load(sys.stdin)))`

async function changeOfRed(pull) {
  const { result, stdout, stderr } = await pull.check()
  expect(result, stdout + stderr).not.toBeNull()
  return [result.verdict, result.suites[0].variants[0].cases.find(({ id }) => id === 'red').change]
}

const MODEL_JS = `(await (await fetch(process.env.OPENAI_BASE_URL + '/ask', { method: 'POST', body: '{}' })).json())`
const MODEL_PY = 'json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/ask", b"{}"))'

test.for([
  [{ module: 'app/main.mjs' }, 'app/unused.txt'],
  [{ command: 'node app/main.mjs run' }, 'app/unused.txt'],
  [{ python: 'app/main.py' }, 'app/unused.txt'],
  [{ command: 'cd app && PYTHONPATH=. python3 main.py' }, 'app/unused.txt'],
  [{ command: 'sh app/main.sh' }, 'app/main.sh'],
])('%j has drifted when its model did, after a change of %s', async ([target, changed], { skip }) => {
  skip(!python && JSON.stringify(target).includes('python'))
  let said = 'is red'
  const model = await modelServer(() => ({ body: JSON.stringify(said) }))
  const script = 'node app/main.mjs run'
  const pull = pullRequest({
    'promptgate.yaml': configWith({ ...target, 'depends-on': 'app' }),
    'app/main.mjs': js(MODEL_JS),
    'app/main.py': py(MODEL_PY),
    'app/main.sh': script,
    'app/unused.txt': '',
  })
  Object.assign(pull.env, model.env)
  await pull.storeBaseline()
  said = 'is blue'
  pull.change({ [changed]: `${script} # A comment` })
  expect(await changeOfRed(pull)).toEqual(['pass', 'drifted'])
  // It runs no code now.
  expect(await changeOfRed(pull)).toEqual(['pass', 'drifted'])
})

test.for([
  ['an absolute path', { module: 'app/main.mjs' }, js("text('HEAD/app/red.txt')")],
  ['an absolute path', { python: 'app/main.py' }, py('open("HEAD/app/red.txt").read()')],
  ['a server', { module: 'app/main.mjs' }, js("(await fetch('SERVER')).text()")],
  ['a server', { python: 'app/main.py' }, py('urllib.request.urlopen("SERVER").read()')],
  ['another program', { module: 'app/main.mjs' }, js("String(execSync('cat OUTSIDE/built'))")],
  ['another program', { python: 'app/main.py' }, py('os.popen("cat OUTSIDE/built").read()')],
  ['a built file', { module: 'app/main.mjs' }, js("text('OUTSIDE/built')")],
  ['an installed copy', { python: 'app/main.py' }, py('open("OUTSIDE/site-packages/red.txt").read()')],
  ['a pipe', { command: 'node app/main.mjs run | sed "s/x/$(cat OUTSIDE/built)/"' }, js("'x'")],
])('a break that reaches the base through %s is not taken for drift: %j', async ([, target, source], { skip }) => {
  skip(!python && 'python' in target)
  const pull = pullRequest({ 'app/red.txt': 'is red' })
  const outside = temporaryFolder()
  const build = (text) => writeFiles(outside, { built: text, 'site-packages/red.txt': text })
  const server = await serve((_, response) => response.end(readFileSync(join(pull.folder, 'app/red.txt'))))
  const placed = (text) => text.replace('HEAD', pull.folder).replace('OUTSIDE', outside).replace('SERVER', server)
  pull.addToMain({
    'promptgate.yaml': placed(JSON.stringify(configWith({ ...target, 'depends-on': 'app' }))),
    [target.python ?? 'app/main.mjs']: placed(source),
  })
  build('is red')
  await pull.storeBaseline()
  pull.change({ 'app/red.txt': 'is blue' })
  build('is blue')
  expect((await changeOfRed(pull))[0]).not.toBe('pass')
})

const PACKAGES = [
  [
    'package-lock.json',
    { module: 'app/main.mjs' },
    js("(await import('lib')).default"),
    'node_modules/lib/index.js',
    'module.exports',
  ],
  ['requirements.txt', { python: 'app/main.py' }, py('__import__("lib").said'), '.venv/site-packages/lib.py', 'said'],
]
test.for(
  PACKAGES.flatMap((row) => [
    [undefined, ...row],
    ['app', ...row],
  ]),
)(
  'with "depends-on" %s, an upgrade in %s that breaks a case on both sides does not pass',
  async ([listed, lock, target, source, installed, name], { skip }) => {
    skip(!python && 'python' in target)
    const pull = pullRequest({
      'promptgate.yaml': configWith({ ...target, 'depends-on': listed }),
      [target.python ?? target.module]: source,
      [lock]: '1',
      [installed]: `${name} = 'is red'`,
    })
    Object.assign(pull.env, { PYTHONPATH: join(pull.folder, '.venv/site-packages') })
    await pull.storeBaseline()
    pull.change({ [lock]: '2', [installed]: `${name} = 'is blue'` })
    expect((await changeOfRed(pull))[0]).toBe('incomplete')
  },
)
