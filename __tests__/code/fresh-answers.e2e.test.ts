import { expect, test } from 'vitest'
import { evaluate, readIfThere } from '../support/bundle.js'
import { freePort } from '../support/loopback.js'
import { temporaryFolder } from '../support/project.js'
import { programsPath, python } from './support.js'

const words = ['a', 'b', 'c', 'd']
const remembering = `import fs from 'node:fs'
  const known = new Map()
  const answer = (word) => known.get(word) ?? (fs.appendFileSync('log', word + ' ' + process.pid + '\\n'), known.set(word, word), word)`
const native = (target, trials) => ({
  'promptgate.yaml': {
    suites: {
      app: {
        trials,
        variants: { app: { target: { ...target, 'depends-on': 'app.*' } } },
        cases: words.map((word) => ({ word, expected: word })),
      },
    },
  },
})

test.for([
  [
    'a Map',
    10,
    { ...native({ module: 'app.mjs' }, 10), 'app.mjs': `${remembering}\nexport default (c) => answer(c.word)` },
  ],
  [
    'lru_cache',
    3,
    {
      ...native({ python: 'app.py' }, 3),
      'app.py': `import functools, os
@functools.lru_cache
def work(word):
    with open("log", "a") as log: log.write(f"{word} {os.getpid()}\\n")
    return word
def answer(case): return work(case["word"])`,
    },
  ],
  [
    'a Map, in code that takes a port',
    3,
    {
      ...native({ module: 'app.mjs' }, 3),
      'app.mjs': `${remembering}
        const server = (await import('node:net')).createServer()
        await new Promise((resolve, reject) => server.on('error', reject).listen(Number(process.env.PORT), '127.0.0.1', resolve))
        export default (c) => answer(c.word)`,
    },
  ],
  [
    "a Map, in promptfoo's provider",
    3,
    {
      'promptfooconfig.yaml': {
        prompts: ['{{word}}'],
        providers: ['file://app.mjs'],
        tests: words.map((word) => ({ vars: { word }, assert: [{ type: 'equals', value: word }] })),
        evaluateOptions: { repeat: 3 },
      },
      'app.mjs': `${remembering}\nexport default class { id() {} callApi(word) { return { output: answer(word) } } }`,
    },
  ],
])(
  'with %s, each of %i trials is worked out anew, and workers serve many cases',
  async ([, trials, files], { skip }) => {
    skip(!python && 'app.py' in files)
    const folder = temporaryFolder(files)
    const { result, stdout } = await evaluate(folder, ['run'], { PATH: programsPath, PORT: await freePort() })
    expect(result.suites[0].variants[0].passed, stdout).toBe(words.length)
    const lines = readIfThere(`${folder}/log`).trim().split('\n')
    expect(lines).toHaveLength(trials * words.length)
    expect(new Set(lines.map((line) => line.slice(2))).size).toBeLessThanOrEqual(lines.length / 2)
  },
)
