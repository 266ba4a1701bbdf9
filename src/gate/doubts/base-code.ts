import type { GateRun } from '../gate-run.js'
import { baseFails, headFails, type Row, uncompared } from '../row.js'

/** A failure of the base excuses the head's only where it is shown that the base ran its own code. */
export function doubtBaseCode(rows: Row[], { mode, scores }: GateRun): Row[] {
  function isExcusedByCheckout(row: Row): boolean {
    if (row.kind === 'uncompared') return row.why.kind === 'moved'
    if (row.kind !== 'compared' || row.loss || row.finding === 'regressed' || row.finding === 'unconfirmed')
      return false
    if (row.evidence) return !row.evidence.headOnly && row.evidence.basePassed < row.evidence.pairs
    return headFails(row) && baseFails(row) && !scores.restsOnBaseline(row.base)
  }
  const isInDoubt = (row: Row) => isExcusedByCheckout(row) && row.counterpart?.variant.isCodeInDoubt?.()
  return mode === 'check'
    ? rows.map((row) => (isInDoubt(row) ? uncompared(row, { kind: 'code-in-doubt' }) : row))
    : rows
}
