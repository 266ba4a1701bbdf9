import { spawnSync } from 'node:child_process'
import { describe, expect, test } from 'vitest'
import { bind, finding, score } from './scoring.js'

const hasPython = spawnSync('python3', ['--version']).status === 0

test('JavaScript gives a boolean, a number or a whole finding', async () => {
  const checks = [
    { javascript: 'context.json.n === context.vars.n' },
    { javascript: 'const n = context.json.n\nreturn n / context.config.of', config: { of: 5 } },
    { javascript: '0.4', threshold: 0.3 },
    { javascript: 'output.length' },
    { javascript: '({ pass: false, score: 0.9, reason: "too {{ plain }}" })' },
    { 'not-javascript': 'true' },
  ]
  expect((await score(checks, 'So {"n":2}', { fields: { n: 2 } })).checks).toMatchObject([
    { passed: true, score: 1 },
    { passed: false, score: 0.4, reason: 'scores 0.4, where 0.5 passes' },
    { passed: true, score: 0.4 },
    { passed: true, score: 1 },
    { passed: false, score: 0.9, reason: 'too {{ plain }}' },
    { passed: false, score: 0 },
  ])
})

test.each([
  [{ 'not-javascript': 'throw new Error("boom")' }, /^not-javascript could not score: .*boom/s],
  [{ javascript: 'const forgot = true' }, /Return true or false/],
  [{ javascript: '({ reason: "fine" })' }, /Return true or false/],
  [{ javascript: '({ pass: "false" })' }, /Return true or false/],
  [{ javascript: 'while (true) {}', timeout: 0.3 }, /0\.3/],
  [{ command: 'echo true; exit 1' }, /command could not score/],
  [{ command: 'promptgate-no-such-program' }, /command could not score/],
])('%j is an error of the check', async (config, message) => {
  await expect(finding(config, 'x')).rejects.toMatchObject({ kind: 'check', message: expect.stringMatching(message) })
})

test('TypeScript runs from a file', async () => {
  const files = { 'short.ts': 'export const short = (output: string): boolean => output.length < 3' }
  expect((await finding({ typescript: { file: 'short.ts', export: 'short' } }, 'ab', { files })).passed).toBe(true)
})

test('a command reads one JSON object and prints its result', async () => {
  const files = {
    'grade.cjs': `const { output, context } = JSON.parse(require('fs').readFileSync(0, 'utf8'))
      console.log(JSON.stringify({ pass: output === context.vars.word, reason: 'compared' }))`,
  }
  const result = await finding({ command: 'node grade.cjs' }, '$(hi)', { files, fields: { word: '$(hi)' } })
  expect(result).toMatchObject({ passed: true, reason: 'compared' })
})

test.each([{ javascript: { file: 'c.js' } }, { command: 'node c.js --fast' }])(
  "the file's content is part of %j, and its line ends are not",
  (config) => {
    const definition = (content) => bind(config, { files: { 'c.js': content } }).definition
    expect(definition('a\r\n')).toBe(definition('a\n'))
    expect(definition('a\n')).not.toBe(definition('b\n'))
  },
)

test('a missing file, or a path given as code, is a config error', () => {
  expect(() => bind({ python: { file: 'gone.py' } })).toThrow('gone.py does not exist')
  expect(() => bind({ python: 'checks/tone.py' })).toThrow('write {file: checks/tone.py}')
})

describe.skipIf(!hasPython)('Python', () => {
  test('runs inline and from a file', async () => {
    const files = {
      'c.py': 'def check(output, context):\n    return {"score": 0.25, "reason": context["vars"]["why"]}\n',
    }
    const checks = [{ python: 'output == "é"' }, { python: { file: 'c.py' } }]
    expect((await score(checks, 'é', { files, fields: { why: 'thin' } })).checks).toMatchObject([
      { passed: true },
      { passed: false, score: 0.25, reason: 'thin' },
    ])
  })

  test('is parsed and not run by the syntax check', async () => {
    const good =
      'Install:\n```\npip install x y\n```\n1. Then:\n   ```py\n   if True:\n       raise SystemExit(1)\n   ```'
    expect((await finding({ syntax: 'python' }, good)).passed).toBe(true)
    expect((await finding({ syntax: 'python' }, 'def f(:\n  pass')).reason).toMatch(/^is not valid Python: .*line 1/)
  })
})
