import { describe, expect, test } from 'vitest'
import { simulate } from '../../bench/verdict.mjs'
import { compare } from '../../src/compare/compare.js'
import { broken, callsOf, error, fixed, judge, row, rows, screened, solid } from './builders.js'

describe('report-only suites and quarantined cases', () => {
  test('are labelled and do not gate', async () => {
    for (const suite of [
      screened([row(broken)], { policy: 'report' }),
      screened([row({ ...broken, about: { quarantine: 'vague' } })]),
    ]) {
      const { verdict, changes, grounds } = await judge(suite)
      expect([verdict, ...changes]).toEqual(['pass', 'regressed'])
      expect(grounds).toMatchObject([{ kind: 'regression', gates: false }])
    }
  })

  test('take nothing from the confirmation of a case that gates', async () => {
    const quarantined = rows(50, 'q', { ...broken, about: { quarantine: 'vague' } })
    const reported = screened(rows(50, 'r', broken), { name: 't', policy: 'report' })
    const { verdict, variant } = await judge([screened([...quarantined, row(broken)]), reported])
    expect(verdict).toBe('fail')
    expect(variant.cases.at(-1)).toMatchObject({ change: 'regressed', evidence: { pairs: 6 } })
  })
})

describe('the net policy', () => {
  const net = (cases, rest) => screened(cases, { policy: 'net', ...rest })

  test('passes a change that fixes more than it breaks, for one pair a flip', async () => {
    const cases = [...rows(7, 'b', broken), ...rows(20, 'f', fixed), ...rows(20, 's', solid)]
    expect((await judge(net(cases))).verdict).toBe('pass')
    expect(callsOf(cases)).toBe(2 * 27)
  })

  test('fails at a sign test’s 1%: seven losses, not six', async () => {
    expect((await judge(net(rows(7, 'b', broken)))).gating).toEqual(['net-loss'])
    expect((await judge(net(rows(6, 'b', broken)))).verdict).toBe('pass')
  })

  test('shares the 1% with the other tests of the change', async () => {
    const other = screened([row({ ...broken, freshHead: true })], { name: 't' })
    expect((await judge([net(rows(7, 'b', broken)), other])).verdict).toBe('pass')
    expect((await judge([net(rows(8, 'b', broken)), other])).verdict).toBe('fail')
  })

  test('counts only what fresh pairs repeat', async () => {
    const { verdict, variant } = await judge(net(rows(30, 'b', { ...broken, freshHead: true })))
    expect([verdict, variant.counts.flaky]).toEqual(['pass', 30])
  })

  test('does not fail because the gains erred', async () => {
    const cases = [...rows(10, 'b', broken), ...rows(10, 'f', { ...fixed, freshHead: error('transient') })]
    expect((await judge(net(cases))).verdict).toBe('incomplete')
  })

  test('weighs a target whose base runs the head’s code by the stored answers', async () => {
    const losses = () => rows(8, 'b', { ...broken, freshBase: false })
    const verdictWith = async (others) =>
      (await judge(net([...losses(), ...others], { variant: { kind: 'target' } }))).verdict
    expect(await verdictWith([])).toBe('fail')
    expect(await verdictWith(rows(8, 'f', { ...fixed, freshBase: true }))).toBe('pass')
    expect(await verdictWith([row(broken)])).toBe('pass')
  })

  test('weighs recordings without a call', async () => {
    const cases = [...rows(3, 'b', broken), ...rows(3, 'f', fixed)]
    const { verdict, variant } = await judge(net(cases, { variant: { kind: 'recorded' } }))
    expect([verdict, variant.counts.regressed, callsOf(cases)]).toEqual(['pass', 3, 0])
  })

  test('keeps false alarms within 1% on a very noisy suite', async () => {
    const { failed } = await simulate(compare, () => [0.7, 0.7, 0.7], { runs: 1000, size: 100, policy: 'net' })
    expect(failed).toBeLessThanOrEqual(1)
  })
})

describe('a limit', () => {
  const limits = [{ minPassRate: 0.9 }]
  const run = (cases, rest) => judge(screened(cases, { noBase: true, limits, ...rest }), { mode: 'run' })
  const nine = () => rows(9, 's', solid)
  const atTheLimit = (fields) => [...rows(8, 's', solid), row({ base: false, head: false }), row(fields)]

  test('fails a run below it, and not one at it', async () => {
    const passing = rows(9, 's', { head: true })
    expect((await run([...passing, row({ head: false })])).verdict).toBe('pass')
    const { grounds } = await run([...passing, ...rows(2, 'f', { head: false })])
    expect(grounds).toEqual([
      { kind: 'limit', suite: 's', gates: true, message: 'v in s passes 9/11, below min-pass-rate 90%.' },
    ])
  })

  test('applies to a tag', async () => {
    const cases = [...rows(30, 's', { head: true }), row({ head: false, about: { tags: ['safety'] } })]
    expect((await run(cases, { limits: [...limits, { tag: 'safety', minPassRate: 1 }] })).grounds).toMatchObject([
      { gates: true, message: expect.stringContaining('0/1, below min-pass-rate 100% for tag "safety"') },
    ])
  })

  test('is not missed through errors, quarantine or a suite that only reports', async () => {
    const passing = row({ head: true })
    expect((await run([passing, row({ head: error('transient') })])).gating).toEqual(['incomplete'])
    expect((await run([passing, row({ head: false, about: { quarantine: 'vague' } })])).grounds).toEqual([])
    expect((await run([row({ head: false })], { policy: 'report' })).verdict).toBe('pass')
  })

  test('does not gate a check when the base misses it too, or when there is no base', async () => {
    const cases = [row({ base: false, head: false, changed: false })]
    for (const suite of [screened(cases, { limits }), screened([row({ head: false })], { limits, noBase: true })]) {
      expect(await judge(suite)).toMatchObject({ verdict: 'pass', grounds: [{ kind: 'limit', gates: false }] })
    }
    expect(callsOf(cases)).toBe(0)
  })

  test.each(['any', 'net'])(
    'under the %s policy is missed through a real break, not noise or drift',
    async (policy) => {
      const gatingWith = async (fields) => (await judge(screened(atTheLimit(fields), { limits, policy }))).gating
      expect(await gatingWith(broken)).toContain('limit')
      expect(await gatingWith({ ...broken, freshHead: (n) => n > 1 })).toEqual([])
      expect(await gatingWith({ ...broken, freshBase: false })).toEqual([])
    },
  )

  test('is missed through added cases that keep failing', async () => {
    const verdictWith = async (freshHead) => {
      const added = rows(2, 'a', { head: false, freshHead, unpaired: 'added' })
      return (await judge(screened([...nine(), ...added], { limits }))).verdict
    }
    expect(await verdictWith(false)).toBe('fail')
    expect(await verdictWith((n) => n === 3)).toBe('pass')
    expect(await verdictWith(error('transient'))).toBe('incomplete')
  })

  test('fails a refresh as it does a run', async () => {
    expect((await judge(screened([row(broken)], { limits }), { mode: 'drift' })).gating).toEqual(['limit'])
  })
})
