import { z } from 'zod'
import { ConfigError } from '../../core/errors.js'
import { once } from '../../primitives/scheduling.js'
import { amount, flag } from '../definition/arguments.js'
import { type CheckType, checkType, fail, pass } from '../definition/check-type.js'

type Count = (text: string, options: object) => number

function counting(unit: string, count: Count, own = () => ({})): CheckType {
  const bounds = () => ({ min: amount().optional(), max: amount().optional() })
  return checkType(
    () => ({
      argument: z.strictObject(bounds(), 'must be {min, max}, with either or both').nullish(),
      ...bounds(),
      ...own(),
    }),
    ({ argument, ...options }) => {
      const { min, max } = { ...options, ...argument }
      if (min === undefined && max === undefined) throw new ConfigError('give a bound, as in {max: 20}.')
      if (min !== undefined && max !== undefined && min > max) throw new ConfigError('"min" is above "max".')
      return {
        run({ output }) {
          const found = count(output.trim(), options)
          const has = `has ${found} ${found === 1 ? unit : `${unit}s`}`
          if (min !== undefined && found < min) return fail(`${has}, fewer than ${min}`)
          return max !== undefined && found > max ? fail(`${has}, more than ${max}`) : pass(has)
        },
      }
    },
  )
}

const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u
const segmenter = once(() => new Intl.Segmenter('en', { granularity: 'word' }))

/** A dash or an ellipsis parts two words without a space. In `10–20` it does not. */
const BETWEEN_WORDS = /[\s—―…]+|--+|\.{3}|(?<!\d)–|–(?!\d)/

/** A bullet or a dash on its own is no word, unless `symbols` count. */
function countWords(text: string, { symbols }: { symbols?: boolean }): number {
  let count = 0
  for (const run of text.split(symbols ? /\s+/ : BETWEEN_WORDS).filter(Boolean)) {
    if (!UNSPACED.test(run)) count += Number(symbols || /[\p{L}\p{N}]/u.test(run))
    else {
      // The segmenter's time is quadratic in the length of what it is given.
      for (const [part] of run.matchAll(/.{1,2000}/gu))
        for (const { isWordLike } of segmenter().segment(part)) count += Number(isWordLike)
    }
  }
  return count
}

export const lengthChecks = (): Record<string, CheckType> => ({
  words: counting('word', countWords, () => ({ symbols: flag() })),
  characters: counting('character', (text) => [...text].length),
})
