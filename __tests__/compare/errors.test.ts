import { expect, test } from 'vitest'
import { WOULD_RUN_HEAD } from '../../src/core/comparison.js'
import { broken, error, judge, row, rows, screened, solid } from './builders.js'

const beside = (fields, options) => judge(screened([row(fields), row({ ...solid, id: 'other' })], options))

test.each([
  ['a head error', { base: true, head: error('transient') }],
  ['a head that alone is rejected', { base: true, head: error('rejected') }],
  ['a missing key on both sides', { base: error('unavailable'), head: error('unavailable') }],
  ['a rejected added case', { head: error('rejected'), unpaired: 'added' }],
  ...['transient', 'budget', 'quota', 'withheld', 'cancelled'].map((kind) => [
    `a ${kind} error on the base`,
    { base: error(kind), head: true },
  ]),
  ['a judge error on the base', { base: error('check'), head: true, about: { checks: [{ models: [{}] }] } }],
  ['a check error on the base of a case that the head fails', { base: error('check'), head: false }],
  ['a fresh head that errs', { ...broken, freshHead: error('transient') }],
  ['a fresh base that errs', { ...broken, freshBase: error('quota') }],
  ['a cost cap during confirmation', { ...broken, freshHead: (n) => (n < 3 ? false : error('budget')) }],
  ['a key lost on both sides', { ...broken, freshBase: error('unavailable'), freshHead: error('unavailable') }],
])('%s is an error and makes the verdict incomplete', async (_, fields) => {
  const { verdict, changes } = await beside(fields)
  expect([verdict, changes[0]]).toEqual(['incomplete', 'error'])
})

test('an error in a later trial is incomplete too', async () => {
  expect((await beside({ base: true, head: [true, error('transient')] })).verdict).toBe('incomplete')
})

test('a request that both sides reject passes with a caveat, but only beside compared cases', async () => {
  const rejected = { base: error('rejected', 'too long'), head: error('rejected', 'too long') }
  expect(await beside(rejected)).toMatchObject({ verdict: 'pass', caveats: [expect.stringContaining('too long')] })
  const elsewhere = screened([row(solid)], { name: 't' })
  expect((await judge([screened([row(rejected)]), elsewhere])).verdict).toBe('incomplete')
})

test('a confirmed regression beside errors still fails', async () => {
  const { verdict, gating } = await judge(screened([row(broken), row({ base: true, head: error('transient') })]))
  expect([verdict, ...gating]).toEqual(['fail', 'regression', 'incomplete'])
})

test.each(['unavailable', 'rejected'])(
  'a base that is %s, with nothing stored, is nothing to compare',
  async (kind) => {
    const judged = await judge(
      screened(rows(3, 'c', { base: error(kind, 'retired'), head: false }), { baseVariant: { model: 'old' } }),
    )
    expect(judged).toMatchObject({
      verdict: 'pass',
      compared: false,
      caveats: [expect.stringMatching(/^3 cases.*retired/)],
    })
    expect(judged.variant.baseTotals).toBeUndefined()
    expect(judged.variant.counts.error).toBe(0)
  },
)

test('on the head’s cases, a base that cannot render is incomplete, and a retired one is not', async () => {
  const verdictWith = async (basePrint) =>
    (await judge(screened([row({ base: error('unavailable'), head: true, basePrint })], { onHeadCases: true }))).verdict
  expect([await verdictWith(''), await verdictWith('rendered')]).toEqual(['incomplete', 'pass'])
})

test('with nothing stored, a base that would run the head’s code lets no failing case pass', async () => {
  const base = error('unavailable', `Loading app.py ${WOULD_RUN_HEAD}`)
  const verdictWith = async (head) => (await judge(screened([row({ base, head })]))).verdict
  expect([await verdictWith(false), await verdictWith(true)]).toEqual(['incomplete', 'pass'])
})

test('like errors make one ground, which also explains why nothing was scored', async () => {
  const failing = (index) => row({ id: `c${index}`, head: error('transient', `HTTP 520, request req_${index}a`) })
  const cases = [...Array(40).keys()].map(failing).concat(row({ head: error('quota', 'Spent.') }))
  const { verdict, grounds } = await judge(screened(cases, { noBase: true }), { mode: 'run' })
  expect(verdict).toBe('incomplete')
  expect(grounds.map(({ message }) => message)).toEqual([
    '40 cases of s could not be evaluated: HTTP 520, request req_0a',
    '1 case of s could not be evaluated: Spent.',
  ])
})

test('an error that may quote a holdout case is counted, not shown', async () => {
  const { verdict, grounds } = await beside({
    base: true,
    head: error('check', 'saw secret'),
    about: { holdout: true },
  })
  expect(verdict).toBe('incomplete')
  expect(JSON.stringify(grounds)).not.toContain('secret')
})

test('an error on a quarantined case does not gate; one in a suite that only reports does', async () => {
  const failing = { base: true, head: error('transient') }
  expect((await beside({ ...failing, about: { quarantine: 'hangs' } })).verdict).toBe('pass')
  expect((await beside(failing, { policy: 'report' })).verdict).toBe('incomplete')
})

test('a call withheld from a quarantined case, as in a dry run, draws no caveat', async () => {
  expect((await beside({ base: true, head: error('withheld'), about: { quarantine: 'vague' } })).caveats).toEqual([])
})

test('a code check that cannot read the base’s answer does not block the change that mends it', async () => {
  const { verdict, caveats } = await beside({ base: error('check'), head: true })
  expect([verdict, caveats]).toEqual(['pass', [expect.stringContaining('only an error on the base')]])
})

test.each([
  ['openai:new answered HTTP 400: 9,100 tokens are too many', 'pass'],
  ['openai:new answered HTTP 400: invalid image', 'incomplete'],
])('beside a base that is rejected for its length, "%s" is %s', async (message, verdict) => {
  const base = error('rejected', 'openai:old answered HTTP 400: 9,000 tokens are too many')
  expect((await beside({ base, head: error('rejected', message) })).verdict).toBe(verdict)
})

test('a gateway’s refusal that quotes a holdout case is not shown', async () => {
  const about = { holdout: true, input: { q: 'The secret question of the holdout case' } }
  const head = error('unavailable', 'HTTP 403: flagged "The secret question of the…"')
  const { verdict, grounds } = await beside({ id: 'held', base: true, head, about })
  expect(verdict).toBe('incomplete')
  expect(JSON.stringify(grounds)).not.toContain('secret')
})

test('a base that passes none of the head’s cases is said to show nothing', async () => {
  const { caveats } = await judge(screened([row({ base: false, head: false })], { onHeadCases: true }))
  expect(caveats).toEqual([expect.stringContaining('no flip could show')])
})
