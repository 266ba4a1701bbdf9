import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { temporaryFolder } from '../support/project.js'
import { strayProcesses } from './leftovers.js'
import { stallsModel } from './schedule.js'
import { PROMPTS } from './world.js'

const HANG_MS = 110_000

function strike(child, { kind, bytes }) {
  if (child.exitCode !== null || child.signalCode !== null) return false
  if (kind !== 'full-disk') return child.kill(kind)
  return spawnSync('prlimit', ['--pid', String(child.pid), `--fsize=${bytes}`]).status === 0
}

async function runOnce(world, schedule, { faults = [], disaster }, attempt) {
  const temp = temporaryFolder()
  const overHttp = [...faults, disaster].some((fault) => fault?.service === 'git')
  // A busy machine runs into a short timeout by itself, so only a run that will meet a stall gets one.
  const timeout = faults.some(stallsModel) ? 1 : undefined
  const { child, finished } = world.start(schedule, { overHttp, temp, attempt, timeout })
  const met = new Set()
  const befall = () => strike(child, disaster) && met.add(disaster.kind)
  if (disaster?.service === 'start') befall()

  for (const [service, proxy] of Object.entries(world.proxies)) {
    let requests = 0
    proxy.delivered = 0
    proxy.next = (body) => {
      const request = requests++
      if (disaster?.service === service && disaster.request === request) setTimeout(befall, disaster.afterMs)
      const fault = faults.find((f) => f.service === service && request >= f.request && request < f.request + f.times)
      // The base's config is in git, with the long timeout.
      if (!fault || (stallsModel(fault) && body.includes(`"${PROMPTS.base}"`))) return undefined
      met.add(`${service} ${fault.kind}`)
      return fault
    }
  }

  let hung = false
  const watchdog = setTimeout(() => {
    hung = child.kill('SIGKILL')
  }, HANG_MS)
  const exit = await finished.finally(() => clearTimeout(watchdog))
  // A killed process cannot tidy up, but its git must be done before the store is read.
  if (exit.signal === 'SIGKILL') await world.proxies.git.settle()
  const processes = await strayProcesses(world.workspaceOf(schedule))
  await Promise.all(Object.values(world.proxies).map((proxy) => proxy.settle()))
  const result = exit.result ?? parsed(exit.json)
  return {
    ...exit,
    result,
    output: `${exit.stdout}${exit.stderr}`,
    hung,
    met,
    leftovers: [...processes.map((id) => `process ${id}`), ...readdirSync(temp)],
    // The server cannot tell which of its answers came too late.
    paid: timeout && result ? result.calls.made : world.proxies.model.delivered,
    comments: world.comments(),
    stored: await world.storedAnswers(schedule),
  }
}

/** A full disk or a kill can leave half a file. */
function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return null
  }
}

/** Runs once under the schedule's faults, and once more without any. */
export async function play(world, schedule) {
  await world.reset(schedule)
  const storedBefore = await world.storedAnswers(schedule)
  const faulty = await runOnce(world, schedule, schedule, 1)
  const clean = await runOnce(world, schedule, {}, 2)
  return { schedule, storedBefore, faulty, clean }
}
