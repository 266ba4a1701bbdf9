import { compare } from '../../src/compare/compare.js'

const location = { file: 'promptgate.yaml' }

export const check = (definition, weight = 1) => ({ name: definition, definition, weight })

/** A case whose prompt reads the fields in `reads`. */
export function caseOf(fields, reads = ['q'], rest = {}) {
  const input = Object.fromEntries(reads.map((name) => [name, fields[name]]))
  const id = fields.id ?? JSON.stringify(Object.values(input))
  const checks = fields.expected === undefined ? [check('json')] : [check(`expected: ${fields.expected}`)]
  return { id, hasOwnId: 'id' in fields, fields, input, checks, tags: [], holdout: false, location, ...rest }
}

export function variantOf(name, { model = name.split('@')[1] ?? 'm', text = name.split('@')[0], ...rest } = {}) {
  const steps = [{ name: 'answer', model: { id: model, name: model, params: {} } }]
  return {
    name,
    prompt: name.split('@')[0],
    kind: 'model',
    steps,
    parts: [{ label: 'user', text, location }],
    location,
    ...rest,
  }
}

export function suiteOf(rest = {}) {
  const cases = [caseOf({ q: 'a' })]
  return { name: 's', variants: [variantOf('v')], cases, trials: 1, policy: 'any', limits: [], location, ...rest }
}

export const error = (kind, message = `${kind} error`) => ({ kind: 'error', steps: [], failure: { kind, message } })

/** A trial from true, false, a score that passes, or the fields of one. */
function trialOf(value) {
  if (value.kind === 'error') return value
  const passed = value.passed ?? value !== false
  const score = typeof value === 'number' ? value : Number(passed)
  const fields = typeof value === 'object' ? value : {}
  return { kind: 'scored', passed, score, checks: [], steps: [], output: String(passed), ...fields }
}

/**
 * A screened case. `base` and `head` are the first trials (a list for several); `freshBase` and `freshHead` are what
 * fresh calls give (a function of n, or one value), by default the same. `asked` collects the fresh calls.
 */
export function row({ id = 'c', base, head, freshBase = base, freshHead = head, about, ...rest }) {
  const testCase = caseOf({ id, q: id }, ['q'], about)
  const result = (side, trials) =>
    trials === undefined
      ? undefined
      : { case: testCase, fingerprint: rest[`${side}Print`] ?? `${side} ${id}`, trials: [trials].flat().map(trialOf) }
  const asked = []
  async function fresh(side, n) {
    asked.push(`${side} ${n}`)
    const source = side === 'base' ? freshBase : freshHead
    return trialOf(typeof source === 'function' ? await source(n) : source)
  }
  const changed = base !== undefined
  return { case: testCase, base: result('base', base), head: result('head', head), changed, fresh, asked, ...rest }
}

export const rows = (count, prefix, fields) =>
  Array.from({ length: count }, (_, index) => row({ id: `${prefix}-${index}`, ...fields }))

export const broken = { base: true, head: false }
export const fixed = { base: false, head: true }
export const solid = { base: true, head: true }

export function screened(cases, { variant, baseVariant = variant, noBase, onHeadCases = false, ...rest } = {}) {
  const suite = suiteOf(rest)
  const variants = [{ variant: variantOf('v', variant), base: noBase ? undefined : variantOf('v', baseVariant), cases }]
  return { suite, base: noBase ? undefined : suite, variants, removedVariants: [], onHeadCases }
}

export const callsOf = (cases) => cases.reduce((sum, { asked }) => sum + asked.length, 0)

/** The comparison, with the first variant's results at hand. */
export async function judge(suites, options = {}) {
  const comparison = await compare([suites].flat(), { mode: 'check', ruleChanges: [], confirm: true, ...options })
  const [variant] = comparison.suites[0].variants
  const gating = comparison.grounds.filter(({ gates }) => gates).map(({ kind }) => kind)
  return { ...comparison, variant, gating, changes: variant.cases.map(({ change }) => change) }
}
