import type { Store } from '../baseline/store.js'
import type { SuitePairing } from '../compare/pairing.js'
import type { StoredAnswers } from '../core/answer.js'
import { digest } from '../core/fingerprint.js'
import { canonicalJson } from '../core/json.js'
import { keepCases } from './filters.js'
import type { Shard } from './session.js'

/** Cases are dealt by their input, so that requests which could be equal are never paid for by two shards. */
export function shareOf(pairings: SuitePairing[], index: number, count: number): SuitePairing[] {
  return keepCases(
    pairings,
    ({ input }) => Number.parseInt(digest(canonicalJson(input)).slice(0, 8), 16) % count === index - 1,
  )
}

/** In the final job: the shards' answers, and what is wrong when a shard did not deliver. */
export async function collectShards(
  store: Store,
  { run, count }: Shard,
): Promise<{ answers: StoredAnswers[]; problem?: string }> {
  const lookups = await Promise.all(Array.from({ length: count }, (_, index) => store.readShard(run, index + 1)))
  const answers = lookups.flatMap((lookup) => (lookup.kind === 'found' ? [lookup.answers] : []))
  const absent = lookups.flatMap((lookup, index) => {
    if (lookup.kind === 'found') return []
    return `Shard ${index + 1}/${count} is ${lookup.kind === 'missing' ? 'missing' : `unreadable: ${lookup.reason}`}.`
  })
  if (absent.length === 0) return { answers }
  return { answers, problem: `${absent.join(' ')} Run its job again, with "contents: write", and then this one.` }
}
