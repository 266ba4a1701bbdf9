import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { failureOf } from '../support/failure.js'
import { inline, py, python, runnerOver } from './support.js'

describe.skipIf(!python)('Python', () => {
  test('imports siblings, packages and top-level folders, and leaves no __pycache__', async () => {
    const { call, folder } = runnerOver({
      'src/shop/__init__.py': '',
      'src/shop/json.py': 'raise Exception("hides the standard library")',
      'src/shop/words.py': 'WORD = "package"',
      'src/shop/main.py':
        'import json\nfrom . import words\nfrom shop.words import WORD\ndef answer(): return [words.WORD, WORD, __name__]',
      'a/helpers.py': 'NAME = "a"',
      'a/my-check.py': 'import helpers\ndef answer(): return helpers.NAME',
      'b/helpers.py': 'NAME = "b"',
      'b/main.py':
        'import helpers\nfrom .helpers import NAME\nfrom a.helpers import NAME as OTHER\ndef answer(): return helpers.NAME + NAME + OTHER\nif __name__ == "__main__": raise Exception()',
    })
    expect(await call(py('src/shop/main.py'))).toEqual(['package', 'package', 'shop.main'])
    expect(await call(py('a/my-check.py'))).toBe('a')
    expect(await call(py('b/main.py'))).toBe('bba')
    expect(readdirSync(folder, { recursive: true }).filter((name) => name.includes('__pycache__'))).toEqual([])
  })

  test('an exception names its line, without the carets that only fit under it', async () => {
    const { call } = runnerOver({ 'app.py': 'def answer():\n    return 1 + {}.lower()' })
    const { message } = await failureOf(call(py('app.py')))
    expect(message).toMatch(/AttributeError.*line 2.*lower\(\)$/s)
  })

  test('inline code is an expression or a function body', async () => {
    const { call } = runnerOver()
    const run = (source) => call(inline('python', source, ['output']), ['{"é": 1}'])
    expect(await run('json.loads(output)["é"] == 1')).toBe(true)
    expect(await run('text = """a\nb"""\nreturn text')).toBe('a\nb')
    expect((await failureOf(run('output =='))).kind).toBe('unavailable')
    expect((await failureOf(run('float("nan")'))).message).toContain('not text or JSON')
    expect((await failureOf(run('"x" * 17 * 2**20'))).message).toContain('limit of 16 MiB')
  })

  test('returns dataclasses and streams, and calls a method on an instance', async () => {
    const { call } = runnerOver({
      'app.py': `from dataclasses import dataclass
@dataclass
class Reply:
    text: str
    def louder(self, end): return Reply(self.text.upper() + end)
def stream():
    yield "a"
    yield "b"
async def async_stream():
    yield "c"
    yield "d"`,
    })
    const method = py('app.py', { function: 'Reply', instance: { args: ['hi'], method: 'louder' } })
    expect(await call(method, ['!'])).toEqual({ text: 'HI!' })
    expect(await call(py('app.py', { function: 'stream' }))).toBe('ab')
    expect(await call(py('app.py', { function: 'async_stream' }))).toBe('cd')
    expect((await failureOf(call(py('app.py')))).message).toContain('Name one with "function": Reply, stream')
  })

  test('a function that needs the main thread gets it', async () => {
    const { call } = runnerOver({
      'app.py': 'import signal\ndef answer(n):\n    signal.signal(signal.SIGALRM, lambda *_: None)\n    return n',
    })
    expect(await Promise.all([1, 2, 3].map((n) => call(py('app.py'), [n], { threads: true })))).toEqual([1, 2, 3])
  })

  test('an import error is unavailable', async () => {
    const failure = await failureOf(runnerOver({ 'app.py': 'import not_installed' }).call(py('app.py')))
    expect(failure.kind).toBe('unavailable')
    expect(failure.message).toContain("No module named 'not_installed'")
  })
})

test('says so when there is no Python', async () => {
  const { call } = runnerOver({}, { PATH: '/nowhere', PROMPTGATE_PYTHON: undefined })
  const failure = await failureOf(call(inline('python', '1')))
  expect(failure.kind).toBe('unavailable')
  expect(failure.message).toContain('set PROMPTGATE_PYTHON')
})
