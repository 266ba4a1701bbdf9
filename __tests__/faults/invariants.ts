import { STACK_TRACE } from './leftovers.js'
import { BROKEN_CASE, CASES, CONCURRENCY, compares, fairPrice } from './schedule.js'

const TRUE_EXIT = { harmless: 0, broken: 1 }
const EXIT_OF = { pass: 0, fail: 1, incomplete: 3 }

const inAction = ({ entry }) => entry === 'push' || entry === 'pull-request'
const casesOf = ({ result }) => result?.suites[0]?.variants[0].cases ?? []
const isBroken = ({ truth }, { id }) => truth === 'broken' && id === BROKEN_CASE
const killed = ({ met }) => met.has('SIGKILL')
const missing = (before, after) => [...before].some((key) => !after.has(key))

export const paidTwice = ({ schedule, faulty, clean }) => Math.max(0, faulty.paid + clean.paid - fairPrice(schedule))

/** Why the store could not spare the calls, if that is so. Unless the run was killed, it must have said so. */
export function outOfReach(played) {
  const { schedule, faulty } = played
  const { met } = faulty
  const said = faulty.output.replace(/\s+/g, ' ')
  // A runner keeps nothing but what was pushed, and that happens once a minute.
  if (inAction(schedule) && killed(faulty)) return 'the job was killed'
  const diskFull = met.has('full-disk')
  if (!diskFull && ![...met].some((fault) => fault.startsWith('git '))) return undefined
  if (/not stored|paid for again/.test(said)) return diskFull ? 'the disk was full' : 'the remote refused the save'
  // To git, HTTP 200 with no refs in it is an empty repository.
  const looksEmpty = ['git empty', 'git short', 'git garbage'].some((fault) => met.has(fault))
  const unread = /baseline could not be read/.test(said) || (looksEmpty && /no baseline is stored/.test(said))
  if ((unread || killed(faulty)) && compares(schedule) && paidTwice(played) <= CASES + CONCURRENCY) {
    return 'the baseline could not be read'
  }
  return undefined
}

/** Each is true when one run, faulty or clean, breaks it. */
const OF_A_RUN = {
  'false green': (run, schedule) =>
    ((run.code === 0 || run.result?.verdict === 'pass' || run.outputs?.verdict === 'pass') &&
      (schedule.truth === 'broken' || casesOf(run).some(({ passed }) => passed !== true))) ||
    casesOf(run).some((scored) => isBroken(schedule, scored) && scored.passed) ||
    (schedule.truth === 'broken' && run.comments.some((comment) => comment.includes('## ✅'))),
  'an error shown as a regression': (run, schedule) =>
    (schedule.truth === 'harmless' && (run.code === 1 || run.comments.some((comment) => comment.includes('## ❌')))) ||
    casesOf(run).some(
      (scored) =>
        !isBroken(schedule, scored) && (scored.passed === false || /regressed|flaky|fixed/.test(scored.change)),
    ),
  'a fault blamed on the config': (run) => run.code === 2,
  'an exit code at odds with the verdict': ({ code, result }) =>
    code !== null && result && code !== EXIT_OF[result.verdict],
  'a hang': (run) => run.hung,
  'a stack trace': (run) => STACK_TRACE.test(run.output),
  'a stray process or temporary folder': (run) => !killed(run) && run.leftovers.length > 0,
}

const OF_BOTH_RUNS = {
  'stored data lost': ({ storedBefore, faulty, clean }) =>
    missing(storedBefore, faulty.stored) || missing(faulty.stored, clean.stored),
  'a damaged store': ({ clean }) => /not\s+stored|could\s+not\s+be\s+read/.test(clean.output),
  'more than the calls in flight paid twice': (played) => paidTwice(played) > CONCURRENCY && !outOfReach(played),
  'a wrong verdict from the clean run': ({ schedule, clean }) =>
    clean.code !== TRUE_EXIT[schedule.truth] ||
    casesOf(clean).length !== CASES ||
    casesOf(clean).some(
      (scored) =>
        scored.passed === isBroken(schedule, scored) ||
        (compares(schedule) && scored.change !== (isBroken(schedule, scored) ? 'regressed' : 'same')),
    ),
  'not one true comment after the clean run': ({ schedule: { entry, truth }, clean: { comments } }) =>
    entry === 'pull-request' &&
    (comments.length !== 1 || !comments[0].includes(truth === 'broken' ? '## ❌' : '## ✅')),
}

/** The names of the invariants that a played schedule breaks. */
export function violationsOf(played) {
  const { schedule, faulty, clean } = played
  return [
    ...Object.entries(OF_A_RUN).filter(([, breaks]) => breaks(faulty, schedule) || breaks(clean, schedule)),
    ...Object.entries(OF_BOTH_RUNS).filter(([, breaks]) => breaks(played)),
  ].map(([name]) => name)
}
