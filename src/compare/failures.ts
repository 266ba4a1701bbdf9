import {
  type Ground,
  type ScreenedCase,
  type ScreenedSuite,
  type ScreenedVariant,
  WOULD_RUN_HEAD,
} from '../core/comparison.js'
import type { Failure } from '../core/errors.js'
import { modelDigest } from '../core/fingerprint.js'
import { groupBy } from '../core/group-by.js'
import { plural } from '../core/plural.js'
import { failureIn, scoredTrial, type Trial } from '../core/run.js'
import type { Case, Step, Variant } from '../core/suite.js'
import { type ChangedCase, isBeyondSuspicion } from './changed-case.js'
import { isPermanent } from './fresh-pairs.js'

/** What a failure means for the verdict: whether it makes it incomplete, and the words after "3 cases". */
const CONSEQUENCES = {
  head: { blocks: true, text: 'could not be evaluated' },
  base: { blocks: true, text: 'could not be evaluated on the base' },
  unrenderable: { blocks: true, text: "had no like case on the base, and could not be run with the base's prompt" },
  fresh: { blocks: true, text: 'could not be confirmed, as a fresh call failed' },
  quarantined: { blocks: false, text: 'in quarantine could not be evaluated' },
  rejected: { blocks: false, text: 'could be answered on neither side' },
  uncompared: { blocks: false, text: 'could not be compared, as the base cannot be called and has no stored answer' },
  mended: { blocks: false, text: 'passed, with only an error on the base to compare with' },
  headOnly: {
    blocks: false,
    text: "had fresh answers held against the base's stored answer, which is weaker than fresh pairs, as the base cannot be called",
  },
}

interface Problem {
  consequence: keyof typeof CONSEQUENCES
  failure: Failure
  suite: string
  case: Case
}

const MESSAGES_SHOWN = 5
const QUOTED_LENGTH = 24

/** One ground or caveat for each kind of error, with a count. */
export function reportFailures(
  suites: readonly ScreenedSuite[],
  changedCases: ReadonlyMap<ScreenedCase, ChangedCase>,
  askedAgain: ReadonlyMap<ScreenedCase, Trial[]>,
): { grounds: Ground[]; caveats: string[] } {
  const problems: Problem[] = []
  for (const suite of suites) {
    for (const variant of suite.variants) {
      const anyCompared = isCompared(variant)
      for (const screened of variant.cases) {
        const add = (meaning: Problem['consequence'], failure: Failure | undefined) => {
          if (!failure) return
          const excused = CONSEQUENCES[meaning].blocks && screened.case.quarantine !== undefined
          // Nothing went wrong, and nothing depends on the call that was held back.
          if (excused && failure.kind === 'withheld') return
          const consequence = excused ? 'quarantined' : meaning
          problems.push({ consequence, failure, suite: suite.suite.name, case: screened.case })
        }
        const head = failureIn(screened.head?.trials)
        const first = screened.base?.trials[0]
        const base = first?.kind === 'error' ? first.failure : undefined
        if (head) {
          const neverAnswered = screened.head?.trials.every((t) => t.kind === 'error' && t.failure.kind === 'rejected')
          add(neverAnswered && base && isSameError(base, head) && anyCompared ? 'rejected' : 'head', head)
        } else if (base && screened.head) add(meaningOfBaseError(screened, base, variant, suite.onHeadCases), base)

        const changed = changedCases.get(screened)
        add('fresh', changed?.error?.failure ?? failureIn(askedAgain.get(screened)))
        add('headOnly', changed?.baseFailure)
      }
    }
  }

  const grounds: Ground[] = []
  const caveats: string[] = []
  for (const [consequence, all] of groupBy(problems, (problem) => problem.consequence)) {
    const { blocks, text } = CONSEQUENCES[consequence]
    for (const { alike, reason } of byReason(all)) {
      const names = [...new Set(alike.map((problem) => problem.suite))]
      const suite = names.length === 1 ? names[0] : undefined
      const message = `${plural(alike.length, 'case')} of ${suite ?? plural(names.length, 'suite')} ${text}: ${reason}`
      if (blocks) grounds.push({ kind: 'incomplete', suite, message, gates: true })
      else caveats.push(message)
    }
  }
  return { grounds, caveats }
}

/** The sides may differ in their model, their endpoint and their counts of tokens. */
function isSameError(base: Failure, head: Failure): boolean {
  const words = ({ message }: Failure) =>
    message
      .split(/\s+/)
      .filter((word) => !/[\d:/]/.test(word))
      .join(' ')
  return base.kind === head.kind && words(base) === words(head)
}

export function isCompared({ cases }: ScreenedVariant): boolean {
  return cases.some(({ base, head }) => scoredTrial(base) && scoredTrial(head))
}

/** A base that cannot be called must not block the change that moves on from it. */
export function meaningOfBaseError(
  screened: ScreenedCase,
  failure: Failure,
  { variant, base }: Pick<ScreenedVariant, 'variant' | 'base'>,
  onHeadCases: boolean,
) {
  if (onHeadCases && screened.base?.fingerprint === '') return 'unrenderable'
  // Such a base is not gone, only out of reach, and it may well pass what the head fails.
  const outOfReach =
    failure.message.includes(WOULD_RUN_HEAD) || (failure.kind === 'unavailable' && keepsModels(base, variant))
  if (outOfReach && !scoredTrial(screened.head)?.passed) return 'base'
  if (isPermanent(failure)) return 'uncompared'
  const head = scoredTrial(screened.head)
  return head && isBeyondSuspicion(head) && isInOwnCode(screened, failure, base) ? 'mended' : 'base'
}

/** Every model that the base calls has just answered the head, with the same settings and key. */
function keepsModels(base: Variant | undefined, head: Variant): boolean {
  const callee = ({ model }: Step) => model && `${modelDigest(model)} ${model.apiKeyEnv}`
  return base?.kind === 'model' && base.steps.every((step) => head.steps.map(callee).includes(callee(step)))
}

/** The base's code throws, or a code check cannot read its answer. No retry helps the change that mends this. */
function isInOwnCode(screened: ScreenedCase, { kind }: Failure, base: Variant | undefined): boolean {
  if (kind === 'check') return screened.case.checks.every(({ models }) => !models?.length)
  return kind === 'transient' && (base?.kind === 'target' || screened.base?.fingerprint === '')
}

/** Messages that differ only in a number, a request id or a case's id are alike. */
function byReason(problems: readonly Problem[]): { alike: Problem[]; reason: string }[] {
  const likeness = (problem: Problem) =>
    reasonOf(problem)
      .replaceAll(`"${problem.case.id}"`, '')
      .replace(/\b(?![45]\d\d\b)\w+/g, (word) => (/\d/.test(word) ? '#' : word))
  const groups = [...groupBy(problems, likeness).values()].sort((a, b) => b.length - a.length)
  const shown = groups
    .slice(0, MESSAGES_SHOWN)
    .map((alike) => ({ alike, reason: alike.slice(0, 1).map(reasonOf).join() }))
  const rest = groups.slice(MESSAGES_SHOWN).flat()
  return rest.length === 0 ? shown : [...shown, { alike: rest, reason: 'other errors' }]
}

/** An error about one case may quote it. So may a gateway's refusal that reads as one about the model. */
function reasonOf({ failure: { kind, message }, case: { holdout, id, input } }: Problem): string {
  if (!holdout) return message
  const texts = Object.values(input).filter((value) => typeof value === 'string')
  const quotes = texts.some((text) => text.length > 4 && message.includes(text.slice(0, QUOTED_LENGTH)))
  const aboutTheCase = kind === 'transient' || kind === 'rejected' || kind === 'check' || message.includes(id) || quotes
  return aboutTheCase ? `an error on a holdout case (${kind}), whose text is not shown` : message
}
