import { plural } from '../../text/plural.js'
import type { Row } from '../row.js'
import { MOVED } from './reasons.js'

const WEAKER = 'which is weaker than fresh pairs'

/** What weakens the evidence of the fresh calls, and what moved beside the change. */
export function caveatsOn(rows: readonly Row[]): string[] {
  const askedAgain = rows.filter(({ evidence }) => evidence?.pairs)
  const isHalfRecorded = ({ variant, counterpart }: Row) => !variant.savedAnswer !== !counterpart?.variant.savedAnswer
  const moved = rows.filter(({ moved, kind }) => moved && kind !== 'uncompared')
  const uncallable = askedAgain.filter(({ baseFailure }) => baseFailure)
  const halfRecorded = askedAgain.filter(isHalfRecorded)
  const upset = [...new Set(askedAgain.filter(({ isUpset }) => isUpset).map(({ variant }) => variant.name))]
  const cases = (found: readonly Row[]) => plural(found.length, 'case')

  return [
    moved.length > 0 && `${cases(moved)} ${MOVED}`,
    uncallable.length > 0 &&
      `${cases(uncallable)} had fresh answers held against the base's stored answer, ${WEAKER}, as the base cannot be called: ${uncallable[0]?.baseFailure?.message}`,
    halfRecorded.length > 0 &&
      `One side is recorded and cannot be called, so for ${cases(halfRecorded)} fresh answers of the other were held against the recording, ${WEAKER}.`,
    upset.length > 0 &&
      `Small variations of the request made ${upset.join(', ')} fail cases that pass otherwise, so the exact requests were repeated. Where those always get the same answer, a borderline case can read as a regression.`,
    repeatsAnId(askedAgain.filter((row) => row.isUpset || !row.suite.vary)) &&
      'A gateway seems to serve answers from a cache (a reply id came back twice). Fresh calls are then not independent, and noise can read as a regression. Turn its cache off for these calls.',
  ].filter((caveat) => caveat !== false)
}

/** Some servers reuse ids without any cache, so this is a sign and no proof. */
function repeatsAnId(rows: readonly Row[]): boolean {
  const trials = rows.flatMap(({ base, head, evidence }) => [
    base?.trials[0],
    head.trials[0],
    ...(evidence?.trials.flatMap((pair) => [pair.base, pair.head]) ?? []),
  ])
  // Trials that share a request share its answer too.
  const answers = new Set(trials.flatMap((trial) => trial?.events.map(({ answer }) => answer) ?? []))
  const ids = [...answers].flatMap(({ id }) => id ?? [])
  return new Set(ids).size < ids.length
}
