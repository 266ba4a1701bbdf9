import type { Ledger } from '../../answers/ledger.js'
import { answerKey, SLOTS } from '../../core/answer.js'
import { fingerprintOf } from '../../core/fingerprint.js'
import type { Memory, Suite } from '../../core/suite.js'
import { allows, type Filters } from './filters.js'

interface SideToDiscover {
  suites: readonly Suite[]
  memory: Memory
}

export function memoryOf(ledger: Ledger, warn: Memory['warn']): Memory {
  return {
    warn,
    ask: async (request, objection) =>
      ledger.answer(answerKey(fingerprintOf(request), SLOTS.first), request, false, objection),
    mayCall: ledger.mayCall,
    async recall(request, slot) {
      const key = answerKey(fingerprintOf(request), slot)
      await ledger.keep(key, false)
      return ledger.recall(key, request)
    },
  }
}

async function discovered({ suites, memory }: SideToDiscover, filters: Filters): Promise<Suite[]> {
  const found: Suite[] = []
  for (const suite of suites) {
    const isWanted = allows(filters.suite, suite.name) && !filters.tag?.length
    found.push((isWanted && (await suite.discover?.(memory, filters.case))) || suite)
  }
  return found
}

/** Runs the suites whose cases are known only from a run. The head goes first, so that the work tree runs what both share. */
export async function discoverCases(head: SideToDiscover, base: SideToDiscover, filters: Filters = {}) {
  const [ofHead, ofBase] = [await discovered(head, filters), await discovered(base, filters)]
  const renamed = ofBase.filter(({ name }) => !ofHead.some((suite) => suite.name === name))
  const partnersOf = (suite: Suite) => [...ofBase.filter(({ name }) => name === suite.name), ...renamed]
  return {
    head: await Promise.all(ofHead.map((suite) => suite.heldAgainst?.(partnersOf(suite)) ?? suite)),
    base: ofBase,
  }
}
