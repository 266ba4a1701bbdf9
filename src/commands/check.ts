import { GitError } from '../baseline/git.js'
import { openStore, type Store } from '../baseline/store.js'
import type { Comparison } from '../core/comparison.js'
import type { BaselineUse } from '../core/outcome.js'
import { createMask } from '../core/secrets.js'
import type { Subject } from '../core/subject.js'
import { decideAcceptance } from './accept.js'
import { type Answers, evaluate, evaluationOf, withIncomplete } from './evaluate.js'
import { type Evaluation, type Session, type SessionOptions, withSession } from './session.js'
import { findBaseCommit, loadBase, loadForkHead } from './sides.js'

type BaselineLookup = Awaited<ReturnType<Store['readBaseline']>>

const UNPRICED_CALLS_FOR_A_FORK = 500
const WAY_FORWARD =
  'This pull request changes requests, and its own run has no API key. A maintainer can start the run for forks ' +
  '(see docs/forks.md in promptgate), which takes only its prompts and cases. Running this check again then gives the verdict.'

function baselineUse(lookup: BaselineLookup, commit: string): BaselineUse {
  if (lookup.kind !== 'found') return lookup
  const { run, branch } = lookup
  return run.commit === commit
    ? { kind: 'exact', storedAt: run.at }
    : { kind: 'other', storedAt: run.at, commit: run.commit, branch }
}

/** Without a base there can be no verdict, so no call is spent on the head. */
function withoutBase(session: Session, reason: string): Evaluation {
  const empty: Comparison = { verdict: 'pass', grounds: [], suites: [], ruleChanges: [], compared: false, caveats: [] }
  const evaluated = {
    comparison: withIncomplete(empty, reason),
    calls: { planned: 0, made: 0, reused: 0 },
    spend: { dollars: 0, unpriced: [], usage: { input: 0, output: 0 } },
    collectedOnly: false,
    mask: createMask(session.options.env),
  }
  return evaluationOf(session, evaluated, { mode: 'check' })
}

function lacksKey({ suites }: Comparison): boolean {
  const trials = suites.flatMap(({ variants }) =>
    variants.flatMap(({ cases }) => cases.map(({ head }) => head?.trials[0])),
  )
  return trials.some((trial) => trial?.kind === 'error' && trial.failure.kind === 'unavailable')
}

async function checkAgainst(session: Session, subject: Subject): Promise<Evaluation> {
  const { options, notices } = session
  const repository = await session.repository()
  const store = openStore(repository, session.configPath, options.key)
  const pull = subject.kind === 'pull-request' ? subject : undefined
  const number = subject.kind === 'local' ? undefined : subject.number

  // The remote is read while the suites load.
  const finding = findBaseCommit(repository, subject)
  const readingBaseline = finding.then(({ branch, commit }) => store.readBaseline(branch, commit))
  const readingKept = number === undefined ? undefined : store.readPullRequest(number)
  const reading = Promise.allSettled([readingBaseline, readingKept])
  const loadSides = async () => {
    const fork = pull?.asData && (await finding).fork
    const head = await (fork ? loadForkHead(session, fork) : session.load())
    return { head, base: await loadBase(session, await finding, head) }
  }
  const { head, base } = await loadSides().finally(() => reading)
  const [{ commit, name }, lookup, keptLookup] = await Promise.all([finding, readingBaseline, readingKept])
  if (keptLookup?.kind === 'unreadable')
    notices.push(`This pull request's stored answers could not be read: ${keptLookup.reason}`)

  const baseline = lookup.kind === 'found' ? lookup : undefined
  const kept = keptLookup?.kind === 'found' ? keptLookup : undefined
  const use = baselineUse(lookup, commit)
  const keepsAnswers = options.ci && number !== undefined && !options.dryRun && !options.ci.shard?.index
  const notStored = (answers: Answers) =>
    new Map([...answers].filter(([key]) => !baseline?.answers.get(key) && !kept?.answers.get(key)))

  const evaluated = await evaluate(session, {
    mode: 'check',
    head,
    base: base.project,
    store,
    // The pull request's own come first, so that a retried job sees what the first one saw.
    stored: [kept?.answers, baseline?.answers].filter((answers) => answers !== undefined),
    // A stacked pull request's base, or a merge whose own job is still running, was answered by another pull request.
    elsewhere: use.kind === 'exact' || use.kind === 'unreadable' ? undefined : store.pullRequestAnswers([]),
    withhold: pull?.asData?.approved === false ? 'No maintainer has approved calls for this commit.' : undefined,
    cap: pull?.asData && {
      dollars: head.forkMaxCost,
      unpricedCalls: UNPRICED_CALLS_FOR_A_FORK,
      setting: 'fork-max-cost',
    },
    readOnly: pull?.readOnly,
    checkpoint: keepsAnswers ? (answers) => store.savePullRequest(number, notStored(answers)) : undefined,
  })

  // The base names the label, so that a pull request cannot choose one that it already has.
  const label = (base.project ?? head).acceptLabel
  const decision = decideAcceptance(session, evaluated.comparison, { subject, label, stored: kept?.acceptance })
  const { comparison, accepted, granted } = decision
  const fresh = keepsAnswers ? notStored(evaluated.answers) : undefined
  if (number !== undefined && fresh && (fresh.size > 0 || granted)) {
    const saved = await store.savePullRequest(number, fresh, granted)
    if (saved.kind === 'refused' && (!pull?.readOnly || granted || evaluated.calls.made > 0)) {
      notices.push(`This pull request's ${granted ? 'acceptance was' : 'answers were'} not stored: ${saved.reason}`)
    }
  }
  if (
    pull?.readOnly &&
    !pull.asData &&
    comparison.verdict === 'incomplete' &&
    evaluated.calls.planned > 0 &&
    lacksKey(comparison)
  ) {
    notices.push(WAY_FORWARD)
  }

  const why = base.absent ?? comparison.caveats[0] ?? 'No case is on both sides.'
  return evaluationOf(
    session,
    { ...evaluated, comparison },
    {
      mode: 'check',
      head: { commit: pull?.headCommit },
      base: { commit, name, baseline: use },
      nothingToCompare:
        base.absent || (!comparison.compared && comparison.verdict === 'pass' && !options.dryRun) ? why : undefined,
      accepted,
      acceptLabel: pull && label,
      trend: baseline?.recent ?? [],
    },
  )
}

/** Compares the head with the commit that it would be merged onto. */
export function check(options: SessionOptions, subject: Subject): Promise<Evaluation> {
  return withSession(options, async (session) => {
    try {
      return await checkAgainst(session, subject)
    } catch (error) {
      if (error instanceof GitError) return withoutBase(session, error.message)
      throw error
    }
  })
}
