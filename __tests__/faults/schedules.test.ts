import { expect, test } from 'vitest'
import { outOfReach, paidTwice, violationsOf } from './invariants.js'
import { play } from './play.js'
import { CONCURRENCY, QUICK_SEEDS, scheduleOf } from './schedule.js'
import { createWorld } from './world.js'

/** PROMPTGATE_SEEDS is a list of seeds and ranges, such as `1-1000` or `17,204`. */
const seeds = (process.env.PROMPTGATE_SEEDS ?? `1-${QUICK_SEEDS}`).split(',').flatMap((range) => {
  const [from, to = from] = range.split('-').map(Number)
  return Array.from({ length: to - from + 1 }, (_, offset) => from + offset)
})
// A schedule spends much of its time waiting to retry.
const WORLDS = Math.min(seeds.length, seeds.length > 100 ? 16 : 4)

function factsOf(played) {
  const { schedule, faulty } = played
  const excuse = paidTwice(played) > CONCURRENCY && outOfReach(played)
  return [
    `${schedule.entry}, ${schedule.truth}`,
    `${schedule.truth}: ended with ${faulty.code ?? faulty.signal}`,
    excuse ? `paid again, as ${excuse}` : `paid twice for ${paidTwice(played)}`,
    ...(faulty.met.size > 0 ? [...faulty.met].map((fault) => `met ${fault}`) : ['met no fault']),
  ]
}

test(`${seeds.length} schedules of faults break no invariant`, {
  timeout: 120_000 + seeds.length * 10_000,
}, async () => {
  const worlds = []
  while (worlds.length < WORLDS) worlds.push(await createWorld())
  await Promise.all(worlds.map((world) => world.storeBaseline()))

  const waiting = seeds.values()
  const violations = []
  const figures = {}
  let done = 0
  async function playIn(world) {
    for (const seed of waiting) {
      const played = await play(world, scheduleOf(seed))
      for (const fact of factsOf(played)) figures[fact] = (figures[fact] ?? 0) + 1
      if (++done % 100 === 0) console.log(`${done} schedules played`)
      const broken = violationsOf(played)
      if (broken.length === 0) continue
      violations.push(`seed ${seed}: ${broken.join('; ')}`)
      const [faulty, clean] = [played.faulty, played.clean].map(
        ({ code, signal, paid, leftovers, output }) =>
          `exit ${code ?? signal}, ${paid} paid, left [${leftovers}]\n${output}`,
      )
      console.log(`${violations.at(-1)}\n${JSON.stringify(played.schedule)}\nFaulty: ${faulty}\nClean: ${clean}`)
    }
  }
  await Promise.all(worlds.map(playIn))

  if (process.env.PROMPTGATE_SEEDS) console.log(Object.fromEntries(Object.entries(figures).sort()))
  expect(violations).toEqual([])
})
