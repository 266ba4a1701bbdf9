import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { bundleFolder } from './contenders.mjs'
import { median, timeProcess } from './measure.mjs'
import { printTable } from './table.mjs'
import { folderWith, withServer } from './workspace.mjs'

const [CALLS, RUNS] = [1000, 5]

const APPS = {
  JavaScript: [
    { module: 'app.mjs' },
    `export default async ({ first, count }) => {
      for (let n = first; n < first + count; n++) {
        const body = JSON.stringify({ model: 'gpt-6-luna', messages: [{ role: 'user', content: 'Ticket ' + n }] })
        const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body })
        if (!(await reply.json()).choices) throw new Error('No answer.')
      }
      return 'done'
    }`,
  ],
  Python: [
    { python: 'app.py' },
    `import json, os, urllib.request
def answer(case):
    for n in range(case["first"], case["first"] + case["count"]):
        body = json.dumps({"model": "gpt-6-luna", "messages": [{"role": "user", "content": f"Ticket {n}"}]})
        json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()))
    return "done"`,
  ],
}

/** Median seconds of a whole `run`: without capture, captured, and replayed after the code has changed. */
async function measure(server, [target, source], count) {
  const cases = Array.from({ length: CALLS / count }, (_, n) => ({ first: n * count, count, expected: 'done' }))
  const cwd = folderWith()
  let version = 0
  async function run(capture, calls) {
    const variants = { app: { target: { ...target, capture, 'depends-on': 'version' } } }
    const config = { suites: { app: { variants, cases } } }
    folderWith({ 'promptgate.yaml': config, [target.module ?? target.python]: source, version: `${version++}` }, cwd)
    if (calls > 0) rmSync(join(cwd, '.promptgate'), { recursive: true, force: true })
    await server.reset()
    const { seconds } = await timeProcess({ args: [join(bundleFolder, 'cli.js'), 'run'], cwd, env: server.env })
    const { answered } = await server.reset()
    if (answered !== calls) throw new Error(`The server answered ${answered} calls, not ${calls}.`)
    return seconds
  }
  const runs = []
  while (runs.length < RUNS) runs.push([await run(false, CALLS), await run(true, CALLS), await run(true, 0)])
  return runs[0].map((_, column) => median(runs.map((times) => times[column])))
}

export function benchCapture() {
  return withServer({}, async (server) => {
    const rows = []
    let met = true
    for (const [language, app] of Object.entries(APPS)) {
      for (const count of [CALLS, 5]) {
        const [direct, captured, replayed] = await measure(server, app, count)
        const addedMs = ((captured - direct) * 1000) / CALLS
        met &&= addedMs < 2 && replayed < 1.5
        const seconds = [direct, captured, replayed].map((time) => `${time.toFixed(2)} s`)
        rows.push([
          language,
          count === CALLS ? 'one case, in a row' : `${count} a case`,
          ...seconds,
          `${addedMs.toFixed(2)} ms`,
        ])
      }
    }
    printTable('Capture', [['Code', '1,000 calls', 'Not captured', 'Captured', 'Replayed', 'Added to a call'], ...rows])
    return met
  })
}
