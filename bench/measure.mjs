import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { environment } from './workspace.mjs'

const PEAK_MEMORY = fileURLToPath(new URL('peak-memory.cjs', import.meta.url))

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Times one Node process from its start to its end. Rejects unless it ends with one of `exits`. */
export async function timeProcess({ args, cwd, env, exits = [0] }) {
  const started = performance.now()
  const child = spawn(process.execPath, ['--require', PEAK_MEMORY, ...args], {
    cwd,
    env: { ...environment, ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  })
  const printed = Promise.all(child.stdio.slice(1).map((stream) => text(stream)))
  const [code] = await once(child, 'close')
  const seconds = (performance.now() - started) / 1000
  const [stdout, stderr, peak] = await printed
  if (!exits.includes(code))
    throw new Error(`${args.join(' ')} exited with ${code}:\n${(stdout + stderr).slice(-2000)}`)
  return { seconds, mebibytes: Number.parseInt(peak, 10) / 1024 }
}

/**
 * Runs the contenders in turn, so that all meet the same machine, and gives each one's medians with the server's
 * counts. A contender is `{ runs, prepare }`, or undefined when it is not there; `prepare` is not timed, and gives the
 * process. One that does not get exactly `calls` answers has done other work, unless it `mayLoseCalls`.
 */
export async function sideBySide(server, calls, contenders) {
  const present = Object.entries(contenders).filter(([, contender]) => contender?.runs > 0)
  const samples = new Map(present.map(([name]) => [name, []]))
  for (let round = 0; present.some(([, { runs }]) => round < runs); round++) {
    for (const [name, { prepare, mayLoseCalls }] of present.filter(([, { runs }]) => round < runs)) {
      const command = await prepare()
      await server.reset()
      const timing = await timeProcess(command)
      const { answered, rateLimited } = await server.reset()
      if (answered !== calls && !mayLoseCalls) throw new Error(`${name} got ${answered} answers, not ${calls}.`)
      samples.get(name).push({ ...timing, answered, rateLimited })
    }
  }
  const medians = (runs) => Object.keys(runs[0]).map((figure) => [figure, median(runs.map((run) => run[figure]))])
  return Object.fromEntries([...samples].map(([name, runs]) => [name, Object.fromEntries(medians(runs))]))
}
