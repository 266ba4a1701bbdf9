import { gatesAlone, mayGate, type Row } from '../row.js'

/** From this many answers on, a case that fails half the time is caught nine times in ten. */
const ENOUGH_FOR_HALF = 5

/** The widest kind of break that the run which gave these rows is likely to pass. */
export function blindSpotOf(rows: readonly Row[]): string | undefined {
  const changed = rows.filter(({ kind }) => kind === 'compared')
  if (changed.length === 0) {
    return rows.some(({ kind }) => kind === 'unchanged')
      ? 'No request changed, so this run could have missed a change in the model itself.'
      : undefined
  }
  if (!changed.some(mayGate)) return 'No changed case can fail this check, so any break could have been missed.'
  if (changed.some((row) => mayGate(row) && !gatesAlone(row))) {
    return 'Only a net loss fails this check, so a few broken cases could have been missed.'
  }
  const counts = changed.filter(gatesAlone).flatMap(({ answersSeen }) => answersSeen ?? [])
  const fewest = counts.reduce((least, count) => Math.min(least, count), counts[0] ?? 1)
  const asked = fewest === 1 ? 'once' : fewest === 2 ? 'twice' : `${fewest} times`
  const missed = fewest >= ENOUGH_FOR_HALF ? 'less than half the time' : 'only some of the time'
  return `Each passing case was answered ${asked}, so one that now fails ${missed} could have been missed.`
}
