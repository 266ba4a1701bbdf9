import { groupsBy } from '../../primitives/group-by.js'
import type { Loss } from '../row.js'
import { type ChangedCase, isFlip, isOneSided, isSuspect, leadOf, leaveOpen, shuffled } from './changed-case.js'
import type { FreshPairs } from './fresh-pairs.js'
import { CASES_TO_NAME, type StoppingRule } from './suspects.js'

const STAKE = 0.6
const STOP_BELOW = 0.2
const FIRST_ROUND = 32
/** Ties leave the evidence as it is, so a model that hardly varies would else be swept up to the cap. */
const LEVEL = { pairs: 60, lead: 0.01 }

/** Looks for a loss spread so thinly that no suspect shows it, when the screen hints at one. True when it finds one. */
export async function sweep(cases: readonly ChangedCase[], fresh: FreshPairs, rule: StoppingRule): Promise<boolean> {
  // A gain on one variant must not hide a loss on another.
  const variants = groupsBy(cases, ({ row }) => row.variant)
  const hinted = hintsAtDrop(cases) ? cases : variants.filter(hintsAtDrop).flat()
  let queue = shuffled(hinted.filter((changed) => changed.base.passed && isSolid(changed)))
  let [evidence, drawn, lead] = [1, 0, 0]

  for (let size = FIRST_ROUND; queue.length > 0; size = Math.ceil(size * 1.5)) {
    const round = queue.slice(0, Math.max(0, Math.min(size, Math.floor((rule.maxCalls - fresh.calls) / 2))))
    if (round.length === 0) {
      leaveOpen(hinted.filter(isSuspect), 'cap')
      break
    }
    const pairs = await fresh.draw(round)
    for (const pair of pairs) {
      if (!pair?.base) continue
      drawn++
      lead += leadOf(pair)
      evidence *= 1 + STAKE * leadOf(pair)
      if (evidence >= rule.odds) {
        markLikeliest(hinted, { kind: 'drop' })
        return true
      }
    }
    const isLevel = drawn >= LEVEL.pairs && lead <= LEVEL.lead * drawn
    if (evidence < STOP_BELOW || isLevel || pairs.includes(undefined)) break
    queue = queue.slice(round.length).concat(round.filter(isSolid))
  }
  return false
}

/** This decides only whether calls are spent, so it has no part in the bound on false alarms. */
function hintsAtDrop(cases: readonly ChangedCase[]): boolean {
  const flips = cases.filter((changed) => isFlip(changed) && !changed.row.secondLook && !changed.isLate)
  // A flip whose base now fails is explained by drift or by luck in the baseline.
  const down = flips.filter((changed) => isSuspect(changed) && changed.pairs[0]?.base?.passed)
  const up = flips.filter((changed) => !isSuspect(changed)).length
  // Noise comes from cases that are flaky on the base too, so a flip on a solid case says more.
  const solid = down.filter(isSolid).length
  return (
    solid - up / 2 >= Math.max(3, Math.sqrt(solid + up)) ||
    down.length - up >= Math.max(3, 2 * Math.sqrt(down.length + up))
  )
}

/** A case that the base sometimes fails adds more noise than signal. */
function isSolid(changed: ChangedCase): boolean {
  return (
    !isOneSided(changed) && !changed.stuck && !changed.row.secondLook && changed.pairs.every((pair) => pair.basePassed)
  )
}

/** Marks the cases that lost the most fresh pairs. The verdict reads the loss from them, so there is always one. */
export function markLikeliest(cases: readonly ChangedCase[], loss: Loss): void {
  const lead = ({ pairs }: ChangedCase) => pairs.reduce((sum, pair) => sum + leadOf(pair), 0)
  const likeliest = cases.toSorted((a, b) => lead(b) - lead(a) || Number(isSuspect(b)) - Number(isSuspect(a)))
  for (const changed of likeliest.slice(0, CASES_TO_NAME).filter((changed, place) => lead(changed) > 0 || place === 0))
    changed.loss = loss
}
