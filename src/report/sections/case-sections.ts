import type { Change } from '../../core/comparison.js'
import { scoredTrial } from '../../core/run.js'
import { groupsBy } from '../../primitives/group-by.js'
import { sortedBy } from '../../primitives/sorted-by.js'
import { plural } from '../../text/plural.js'
import { type Block, code, codeList, type Line, paragraph, strong } from '../document/document.js'
import { reasonsOf } from '../facts/case-facts.js'
import {
  confirmedEntries,
  confirmedLabel,
  entriesLabelled,
  entriesWhere,
  idsOf,
  isFailing,
  isShown,
  type ListedCase,
} from '../facts/listed-cases.js'
import { caseDetail } from './case-detail.js'
import { type Context, foldOf, groupsOf, listOf, onVariant } from './context.js'

const NAMED_IN_A_GROUP = 5

/** In the order of the report: each label's title, for one case and for many, and what it means. */
const FOLDS: [Change, string, string, string?][] = [
  [
    'unconfirmed',
    'unconfirmed flip',
    'unconfirmed flips',
    'Worse on the first trial. The verdict or the cap on fresh calls was reached first.',
  ],
  ['flaky', 'flaky case', 'flaky cases', 'Worse on the first trial, but fresh calls did not bear that out.'],
  ['drifted', 'drifted case', 'drifted cases', 'Passed before, and fails on the base too in fresh calls.'],
  ['fixed', 'fixed case', 'fixed cases'],
  ['changed', 'output changed, with the same result', 'outputs changed, with the same result'],
]

/** Gating cases first, then those that fresh calls and scores show to have lost most. */
function worstFirst(entries: ListedCase[]): ListedCase[] {
  const harm = ({ case: testCase, evidence, base, head }: ListedCase) =>
    (testCase.quarantine === undefined ? 10 : 0) +
    (evidence?.pairs ? (2 * (evidence.basePassed - evidence.headPassed)) / evidence.pairs : 0) +
    ((scoredTrial(base)?.score ?? 1) - (scoredTrial(head)?.score ?? 0))
  return sortedBy(entries, (entry) => -harm(entry))
}

function holdoutNote(entries: ListedCase[]): Block[] {
  const held = entries.filter((entry) => !isShown(entry)).length
  const note = `${plural(held, 'holdout case is', 'holdout cases are')} counted, and not named.`
  return held === 0 ? [] : [paragraph([note])]
}

/** What was wanted, without the closing quote of what each answer had in its place. */
function reasonKey(entry: ListedCase): string {
  const reasons = reasonsOf(entry).map((reason) => reason.replace(/(?:, not|:) `[^`]*`$/, ''))
  return JSON.stringify([entry.suite.name, entry.variant.name, entry.case.quarantine, reasons])
}

const inFull = (context: Context, entries: ListedCase[], max = context.capacity.foldedCases): Block[] =>
  groupsOf(entries.filter(isShown), max, 'case', (entry) => caseDetail(context, entry))

/** Cases that fail for the same reason are told once: the worst in full, the others by name and in a fold. */
function openSection(context: Context, entries: ListedCase[], noun: string): Block[] {
  const max = context.capacity.openCases
  const alike = groupsBy(worstFirst(entries.filter(isShown)), reasonKey)
  const groups = sortedBy(alike, (group) => (group[0].case.quarantine === undefined ? -group.length : 0))
  const open = groupsOf(groups.slice(0, max), max, 'case', ([first, ...others]) => {
    const remark = ['Failing for the same reason: ', ...codeList(idsOf(others), NAMED_IN_A_GROUP)]
    return caseDetail(context, first, others.length > 0 ? remark : undefined)
  })
  const rest = [...groups.slice(max).map(([first]) => first), ...groups.flatMap(([, ...others]) => others)]
  return [...open, ...holdoutNote(entries), ...foldOf(plural(rest.length, `more ${noun}`), inFull(context, rest))]
}

export function regressions(context: Context): Block[] {
  const likely = entriesWhere(context.outcome, ({ likely, change }) => likely && change !== 'regressed')
  const lead = paragraph([strong('The likeliest cases'), ' behind the drop; none of these is confirmed by itself:'])
  return [
    ...openSection(context, confirmedEntries(context.outcome), `${confirmedLabel(context.outcome)} case`),
    ...(likely.length > 0 ? [lead, ...openSection(context, likely, 'likely case')] : []),
  ]
}

/** The cases that fail with no base to be held against. */
export function failures(context: Context): Block[] {
  const failing = entriesWhere(context.outcome, (entry) => entry.change === undefined && isFailing(entry))
  if (context.outcome.mode === 'run') return openSection(context, failing, 'failing case')
  const title = `${plural(failing.length, 'failing case')}${context.outcome.compared ? ' on new variants' : ''}`
  return foldOf(title, [...inFull(context, failing), ...holdoutNote(failing)])
}

/** The grounds give the causes; this says which cases. An error can quote its input, so a holdout case's is not shown. */
export function errors(context: Context): Block[] {
  const { outcome } = context
  const failed = entriesWhere(outcome, ({ failure }) => failure && !(outcome.dryRun && failure.kind === 'withheld'))
  const groups = groupsBy(failed.filter(isShown), ({ failure }) => JSON.stringify(failure))
  const list = listOf(context, groups, 'error', (group): Line => {
    const [first] = group
    const { where, message = '' } = first.failure ?? {}
    const ids = [...new Set(idsOf(group))]
    const place = group.every(({ variant }) => variant === first.variant) ? onVariant(outcome, first) : []
    return [...codeList(ids, NAMED_IN_A_GROUP), ...place, `${where}: `, { text: message, max: 600 }]
  })
  return foldOf(plural(failed.length, 'case with an error', 'cases with errors'), [...list, ...holdoutNote(failed)])
}

function resultLine(context: Context, entry: ListedCase): Line {
  const name = [code(entry.case.id), ...onVariant(context.outcome, entry)]
  if (entry.wouldFail) return [...name, ' would fail']
  if (isFailing(entry)) return [...name, ' fails ', { text: reasonsOf(entry).join('; '), max: 200 }]
  return scoredTrial(entry.head) ? [...name, ' passes'] : name
}

function pairedFold(context: Context, [change, one, many, meaning]: (typeof FOLDS)[number]): Block[] {
  const entries = entriesLabelled(context.outcome, change)
  if (entries.length === 0 || change === confirmedLabel(context.outcome)) return []
  const shown = worstFirst(entries.filter(isShown))
  const isGoodNews = meaning === undefined
  const max = isGoodNews ? Math.floor(context.capacity.foldedCases / 5) : context.capacity.foldedCases
  const cases = max === 0 ? [paragraph(codeList([...new Set(idsOf(shown))], 10))] : inFull(context, shown, max)
  const lead = meaning ? [paragraph([meaning])] : []
  return foldOf(plural(entries.length, one, many), [...lead, ...cases, ...holdoutNote(entries)])
}

function unpairedFold(context: Context, change: Change): Block[] {
  const entries = entriesLabelled(context.outcome, change)
  const failing = entries.filter(isFailing)
  const others = entries.filter((entry) => isShown(entry) && !isFailing(entry))
  const list = listOf(context, others, 'case', (entry) => resultLine(context, entry))
  const title = `${plural(entries.length, `${change} case`)}${failing.length > 0 ? `, ${failing.length} failing` : ''}`
  return foldOf(title, [...inFull(context, failing), ...list, ...holdoutNote(entries)])
}

export const labelFolds = (context: Context): Block[] => [
  ...FOLDS.flatMap((fold) => pairedFold(context, fold)),
  ...(['uncompared', 'added', 'edited', 'removed'] as const).flatMap((change) => unpairedFold(context, change)),
]

export function quarantineFold(context: Context): Block[] {
  const entries = entriesWhere(context.outcome, ({ case: { quarantine }, head }) => quarantine !== undefined && head)
  const list = listOf(context, entries.filter(isShown), 'case', (entry) => [
    ...resultLine(context, entry),
    '. Quarantined: ',
    { text: entry.case.quarantine ?? '', max: 300 },
  ])
  const title = plural(entries.length, 'quarantined case, which does not gate', 'quarantined cases, which do not gate')
  return foldOf(title, [...list, ...holdoutNote(entries)])
}
