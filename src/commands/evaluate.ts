import { resolve } from 'node:path'
import type { Saved, Store } from '../baseline/store.js'
import { compare } from '../compare/compare.js'
import { pairProjects } from '../compare/pairing.js'
import type { Answer, AnswerKey, StoredAnswers } from '../core/answer.js'
import type { Comparison, ScreenedSuite } from '../core/comparison.js'
import type { Outcome } from '../core/outcome.js'
import { createMask, type Mask } from '../core/secrets.js'
import type { Project } from '../core/suite.js'
import type { Cap } from '../runner/budget.js'
import { createCaller } from '../runner/caller.js'
import { type AnswerSources, createLedger } from '../runner/ledger.js'
import { screen } from '../runner/screen.js'
import { applyFilters } from './filters.js'
import { openRawLog } from './raw-log.js'
import type { Evaluation, Session } from './session.js'
import { collectShards, shareOf } from './shards.js'

export type Answers = ReadonlyMap<AnswerKey, Answer>

export interface Plan extends Partial<Omit<AnswerSources, 'onReceived'>> {
  mode: Outcome['mode']
  head: Project
  base?: Project
  /** In `drift` mode: the answers that the fresh ones are held against. */
  earlier?: StoredAnswers
  cap?: Cap
  /** Where shards leave their answers. */
  store?: Store
  /** The token cannot write, so a shard cannot deliver, and is not missed while every answer is stored already. */
  readOnly?: boolean
  /** Saves the answers so far. Called now and then in a long run, since a runner can vanish without warning. */
  checkpoint?(answers: Answers): Promise<unknown>
}

export interface Evaluated {
  comparison: Comparison
  calls: Outcome['calls']
  spend: Outcome['spend']
  /** Every answer that the run used. */
  answers: Answers
  /** A dry run, or a shard that has delivered its answers: there is no verdict, and nothing more to store. */
  collectedOnly: boolean
  mask: Mask
}

const CHECKPOINT_MS = 60_000

function capOf({ options }: Session, { head, cap }: Plan): Cap | undefined {
  const dollars = options.maxCost ?? head.maxCost
  if (dollars === undefined || (cap && cap.dollars <= dollars)) return cap
  return { dollars, unpricedCalls: 0, setting: 'max-cost' }
}

/** A request that the baseline never answered has nothing to drift from. */
function forgetUnstoredBases(suites: ScreenedSuite[]): void {
  for (const screened of suites.flatMap(({ variants }) => variants.flatMap(({ cases }) => cases))) {
    if (screened.base?.trials[0].kind !== 'error') continue
    Object.assign(screened, { base: undefined, unpaired: 'added', changed: false })
  }
}

export function withIncomplete(comparison: Comparison, message: string): Comparison {
  const grounds = [{ kind: 'incomplete' as const, message, gates: true }, ...comparison.grounds]
  return { ...comparison, grounds, verdict: comparison.verdict === 'fail' ? 'fail' : 'incomplete' }
}

/** The flow that every command shares: pair, answer, score, compare, confirm. */
export async function evaluate(session: Session, plan: Plan): Promise<Evaluated> {
  const { options, notices } = session
  const { env, signal, dryRun = false } = options
  const { head, store } = plan
  const shard = options.ci?.shard
  const mask = createMask(env, [...head.keyVariables, ...(plan.base?.keyVariables ?? [])])
  notices.push(...head.warnings)

  const paired = pairProjects(plan.base, head)
  const filtered = applyFilters(paired.suites, options.filters)
  const pairings = shard?.index ? shareOf(filtered, shard.index, shard.count) : filtered
  const delivered = store && shard && (await collectShards(store, shard))
  const undelivered = shard?.index ? undefined : delivered?.problem

  const log = options.rawLog ? openRawLog(resolve(options.cwd, options.rawLog), mask, notices) : undefined
  const concurrency = options.concurrency ?? head.concurrency
  const caller = createCaller({ env, signal, mask, log, concurrency, cap: capOf(session, plan) })
  const journal = session.journal()
  const reusable = [...(plan.stored ?? []), ...(delivered?.answers ?? []), ...(journal ? [journal] : [])]
  const ledger = createLedger(caller, {
    stored: options.fresh ? [] : reusable,
    elsewhere: options.fresh ? undefined : plan.elsewhere,
    withhold: dryRun ? 'A dry run makes no call.' : (plan.withhold ?? (plan.readOnly ? undefined : undelivered)),
    onReceived: journal?.append,
  })
  const earlier = plan.earlier && createLedger(caller, { stored: [plan.earlier], withhold: 'Not in the baseline.' })

  const saveShard = store && shard?.index ? store.saveShard.bind(store, shard.run, shard.index) : undefined
  const checkpoint = dryRun ? undefined : (saveShard ?? plan.checkpoint)
  let checkpointing: Promise<unknown> = Promise.resolve()
  const timer = setInterval(() => {
    checkpointing = checkpointing.then(() => checkpoint?.(new Map(ledger.used)))
  }, CHECKPOINT_MS)

  let comparison: Comparison
  let estimate: Pick<Evaluated, 'spend'> & { planned: number }
  try {
    const suites = await screen(pairings, { head: ledger, base: earlier ?? ledger }, (progress) =>
      options.onProgress?.({ ...progress, dollars: caller.spend.dollars }),
    )
    if (earlier) forgetUnstoredBases(suites)
    const confirm = !dryRun && !saveShard
    comparison = await compare(suites, { mode: plan.mode, ruleChanges: paired.ruleChanges, confirm })
    estimate = dryRun
      ? await (await import('../runner/estimate.js')).estimateRun(suites, ledger.withheld)
      : { planned: ledger.planned, spend: caller.spend }
  } catch (error) {
    // The command that would have saved them ends here, and they are paid for.
    checkpointing = checkpointing.then(() => checkpoint?.(new Map(ledger.used)))
    throw error
  } finally {
    clearInterval(timer)
    notices.push(...(journal?.close() ?? []))
    await Promise.all([caller.close(), checkpointing])
  }

  if (head.unchecked) comparison = withIncomplete(comparison, head.unchecked)
  if (undelivered && !(plan.readOnly && ledger.planned === 0)) comparison = withIncomplete(comparison, undelivered)
  const saved: Saved | undefined = dryRun ? undefined : await saveShard?.(ledger.used)
  const lost = saved?.kind === 'refused' && !plan.readOnly
  if (lost) comparison = withIncomplete(comparison, `This shard could not deliver its answers: ${saved.reason}`)
  return {
    comparison,
    calls: { planned: estimate.planned, made: caller.made, reused: ledger.used.size - ledger.received.size },
    spend: estimate.spend,
    answers: ledger.used,
    collectedOnly: dryRun || (saved !== undefined && !lost),
    mask,
  }
}

export function evaluationOf(
  session: Session,
  { comparison, calls, spend, collectedOnly, mask }: Omit<Evaluated, 'answers'>,
  details: Pick<Outcome, 'mode'> & Partial<Outcome>,
): Evaluation {
  const outcome: Outcome = {
    ...comparison,
    verdict: collectedOnly ? null : comparison.verdict,
    dryRun: session.options.dryRun ?? false,
    configPath: session.configPath,
    head: {},
    calls,
    spend,
    notices: session.notices,
    trend: [],
    beganToFail: [],
    finishedAt: Date.now(),
    ...details,
  }
  return { outcome, mask }
}
