import { spawnSync } from 'node:child_process'
import { hash } from 'node:crypto'

/** prlimit lowers the file size limit of a running process, and needs no privilege for that. */
const canFillDisk = spawnSync('prlimit', ['--version']).status === 0

/** The seeds that `npm test` runs. They leave out what takes many seconds to sit out. */
export const QUICK_SEEDS = 32

export const CASES = 6
const REPEATS = 5
const PROBES = 5
export const CONCURRENCY = 2
/** The last, so that every fault can come before it, and some after all the others. */
export const BROKEN_CASE = `c${CASES - 1}`
/** What the rule needs to confirm one flip that always repeats. */
const FRESH_PAIRS = 6

const ON_ANY_WIRE = ['500', '502', '503', '429', 'reset', 'cut', 'short', 'garbage', 'empty', 'late-reset']
const KINDS = {
  model: [...ON_ANY_WIRE, '429', '520', 'stall', 'stall-in-body', 'error-in-200', 'error-in-stream', 'refusal'],
  git: [...ON_ANY_WIRE, 'cut', 'cut-upload', 'lost-reply', 'lost-reply', '403'],
  api: [...ON_ANY_WIRE, 'lost-reply', 'lost-reply', '403'],
}

export const stallsModel = ({ service, kind }) => service === 'model' && kind.startsWith('stall')
export const compares = ({ entry }) => entry === 'check' || entry === 'pull-request'

/** The calls of a run that meets no fault. */
export function fairPrice(schedule) {
  if (!compares(schedule)) return CASES
  const later = schedule.truth === 'broken' ? (CASES - 1) * REPEATS + PROBES + 2 * FRESH_PAIRS : CASES * REPEATS
  return (schedule.baseline ? CASES : 2 * CASES) + later
}

/** What goes wrong in one run, and what the verdict would be if nothing did. The seed decides all of it. */
export function scheduleOf(seed) {
  let draws = 0
  const random = () => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32
  const below = (count) => Math.floor(random() * count)
  const pick = (items) => items[below(items.length)]

  const entry = pick(['run', 'check', 'check', 'push', 'pull-request', 'pull-request'])
  const services = { run: ['model'], check: ['model', 'git'], push: ['model', 'git'] }[entry] ?? ['model', 'git', 'api']
  const schedule = {
    seed,
    entry,
    truth: pick(['harmless', 'broken']),
    baseline: random() < 0.7,
    streamed: random() < 0.5,
    faults: [],
  }

  // About as many as the run makes.
  const requests = { model: fairPrice(schedule), git: entry === 'check' ? 3 : 10, api: 6 }
  const moment = (service = pick(['model', ...services])) => ({ service, request: below(requests[service]) })

  const unhurried = seed > QUICK_SEEDS
  for (let count = 1 + below(3); count > 0; count--) {
    const { service, request } = moment()
    const kind = unhurried && service !== 'model' && random() < 0.02 ? 'stall' : pick(KINDS[service])
    const times = kind.startsWith('stall') ? 1 : pick([1, 1, 1, 2, 3, unhurried ? Infinity : 2])
    schedule.faults.push({ service, request, times, kind, share: random() })
  }
  const disaster = pick(['none', 'none', 'none', 'SIGINT', 'SIGINT', 'SIGKILL', 'full-disk'])
  if (disaster !== 'none' && (disaster !== 'full-disk' || canFillDisk)) {
    const when = disaster === 'full-disk' && random() < 0.4 ? { service: 'start' } : moment()
    schedule.disaster = { kind: disaster, ...when, afterMs: pick([0, 0, 2, 20]), bytes: pick([0, 100, 400, 1000]) }
  }
  // Only the run's own report tells a late answer from one that it received, and a killed run leaves none.
  if (disaster === 'SIGKILL') for (const fault of schedule.faults.filter(stallsModel)) fault.kind = 'late-reset'
  return schedule
}
