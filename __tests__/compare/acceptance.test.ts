import { expect, test } from 'vitest'
import { acceptedFingerprints, applyAcceptance } from '../../src/compare/acceptance.js'
import { broken, error, judge, row, screened, solid } from './builders.js'

const regression = { ...broken, id: 'broken' }
const harmless = { ...solid, id: 'harmless' }
const untouched = { ...solid, id: 'untouched', changed: false }
const comparisonOf = (changed, others = [untouched]) =>
  judge([screened(changed.map(row)), screened(others.map(row), { name: 'other' })])

async function apply(...later) {
  const fingerprints = acceptedFingerprints(await comparisonOf([regression, harmless]))
  return applyAcceptance(await comparisonOf(...later), { by: 'maintainer', at: 0, fingerprints })
}

test('turns a failing verdict into a pass that still lists the regression', async () => {
  const { comparison, state } = await apply([regression, harmless])
  expect([state, comparison.verdict]).toEqual(['accepted', 'pass'])
  expect(comparison.grounds).toMatchObject([{ kind: 'regression', gates: false }])
  expect(comparison.suites[0].variants[0].counts.regressed).toBe(1)
})

test.each([
  ['another suite changed on the base branch', [regression, harmless], [{ ...untouched, headPrint: 'moved' }]],
  ['the base branch lost a case', [regression], undefined],
  ['the base branch gained a case that is no worse', [regression, harmless, { ...solid, id: 'later' }], undefined],
])('holds in a merge queue when %s', async (_, changed, others) => {
  expect((await apply(changed, others)).state).toBe('accepted')
})

test.each([
  ['any accepted request changes', [regression, { ...harmless, headPrint: 'edited' }], undefined],
  ['a further case regresses', [regression, harmless, { ...broken, id: 'later' }], undefined],
  ['the change adds a case', [regression, harmless, { id: 'new', head: true, unpaired: 'added' }], undefined],
  ['the change reaches another suite', [regression, harmless], [{ ...untouched, changed: true }]],
])('lapses when %s', async (_, changed, others) => {
  const { comparison, state } = await apply(changed, others)
  expect([state, comparison.verdict]).toEqual(['lapsed', 'fail'])
})

test('never turns an error into a pass', async () => {
  const failing = { ...harmless, head: error('transient') }
  expect((await apply([regression, failing])).comparison.verdict).toBe('incomplete')
  expect(await apply([failing])).toMatchObject({ state: 'not-needed', comparison: { verdict: 'incomplete' } })
})

test('lapses when an extract changes, though no request does', async () => {
  const extracting = (definition) =>
    judge(screened([row(regression)], { variant: { steps: [{ name: 'answer', extract: { definition } }] } }))
  const acceptance = { by: 'maintainer', at: 0, fingerprints: acceptedFingerprints(await extracting('tag: answer')) }
  expect(applyAcceptance(await extracting('tag: answer'), acceptance).state).toBe('accepted')
  expect(applyAcceptance(await extracting('tag: anser'), acceptance).state).toBe('lapsed')
})
