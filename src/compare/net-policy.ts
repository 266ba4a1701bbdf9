import type { Ground } from '../core/comparison.js'
import { plural, whole } from '../core/plural.js'
import { baseMayBeHead, type ChangedCase, isSuspect, onlyBasePassed, onlyHeadPassed } from './changed-case.js'
import { callsPerPair, type FreshPairs } from './fresh-pairs.js'
import { signTest } from './statistics.js'
import { markLikeliest } from './sweep.js'

/** One fresh pair on each of a variant's moves, in either direction, then a sign test at `level`. */
export async function testNetLoss(moves: readonly ChangedCase[], fresh: FreshPairs, level: number): Promise<Ground[]> {
  // With both sides recorded, this is the recorded pair, at no call.
  const pairs = await fresh.draw(moves)
  let [losses, gains] = [0, 0]
  moves.forEach((changed, index) => {
    const pair = pairs[index]
    if (!pair) {
      // An error is no evidence of a loss, so it counts for the change.
      if (!isSuspect(changed)) gains++
      return
    }
    const lost = onlyBasePassed(pair) || baseMayBeHead(changed)
    if (lost) losses++
    if (onlyHeadPassed(pair)) gains++
    if (isSuspect(changed) && !lost && callsPerPair(changed) > 0) changed.label = pair.headPassed ? 'flaky' : 'drifted'
  })

  const [first] = moves
  if (!first || signTest(losses, gains) > level) return []
  markLikeliest(moves)
  const { suite, variant } = first
  const counts = `${plural(losses, 'case')} got worse and ${whole(gains)} got better`
  const message = `A confirmed net loss on ${variant.variant.name} in ${suite.name}: ${counts}.`
  return [{ kind: 'net-loss', suite: suite.name, message, gates: true }]
}
