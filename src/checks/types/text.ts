import { distance } from 'fastest-levenshtein'
import { z } from 'zod'
import type { CheckFinding } from '../../core/case.js'
import { ConfigError } from '../../core/errors.js'
import { amount, filledText, flag, text, textList } from '../definition/arguments.js'
import { type CheckType, checkType, fail, pass } from '../definition/check-type.js'
import { readAlike, shouldBe } from '../matching/contrast.js'
import { isPunctuation, matchText, plainly, runningText, type TextOptions } from '../matching/lookalikes.js'
import { excerpt, quote, quoteList } from '../matching/quote.js'
import { userRegex } from '../matching/user-regex.js'

type Trim = 'trim' | 'trimStart' | 'trimEnd'
type Search = 'includes' | 'startsWith' | 'endsWith'

/** In a pattern, only an apostrophe or hyphen between letters is surely part of a word, and not the point of the check. */
const INSIDE_WORD = /(?<=(?<!\\)\p{L})[’\u2010\u2011](?=\p{L})(?![^[]*\])/gu
const MOST_MATCHES = 1000

const withCase = <Argument extends z.ZodType>(argument: Argument) => ({ argument, 'ignore-case': flag() })
const withTrim = <Argument extends z.ZodType>(argument: Argument) => ({ ...withCase(argument), trim: flag() })

const trimmed = (value: string, { trim }: { trim?: boolean }, how: Trim = 'trim') =>
  trim === false ? value : value[how]()

// A list of phrases is held against one answer after another.
let latest = { given: '', running: '' }

function finds(given: string, wanted: string, options: TextOptions, forbids: boolean, method: Search = 'includes') {
  // A YAML block ends in a line break, which is no part of the phrase that it forbids.
  const phrase = forbids && /\p{L}/u.test(wanted) ? wanted.replace(/(?<=\S)\n$/, '') : wanted
  const isIn = (text: string) =>
    matchText(text, phrase, { ...options, lookalikes: true }, (answer, part) => answer[method](part))
  if (isIn(given)) return true
  // A demanded text may be for a program to read. A forbidden one is there however it is laid out.
  if (!forbids || isPunctuation(phrase)) return false
  if (latest.given !== given) latest = { given, running: runningText(given) }
  return latest.running !== given && isIn(latest.running)
}

/** A check that looks for one text in the answer. `trim` takes off the spaces that do not count. */
function search(method: Search, does: string, doesNot: string, trim?: Trim): CheckType {
  return checkType(
    () => (trim ? withTrim : withCase)(filledText()),
    ({ argument, ...options }, _, forbids) => ({
      run({ output }) {
        const given = trim ? trimmed(output, options as { trim?: boolean }, trim) : output
        const isFound = finds(given, argument, options, forbids, method)
        return isFound ? pass(`${does} ${quote(argument)}`) : fail(`${doesNot} ${quote(argument)}`)
      },
    }),
  )
}

/** A check that holds the answer against a list of texts. */
function againstList(decide: (output: string, list: string[], options: TextOptions, forbids: boolean) => CheckFinding) {
  return checkType(
    () => withCase(textList()),
    ({ argument, ...options }, _, forbids) => ({ run: ({ output }) => decide(output, argument, options, forbids) }),
  )
}

export const textChecks = (): Record<string, CheckType> => ({
  contains: search('includes', 'contains', 'does not contain'),
  'starts-with': search('startsWith', 'starts with', 'does not start with', 'trimStart'),
  'ends-with': search('endsWith', 'ends with', 'does not end with', 'trimEnd'),

  equals: checkType(
    () => withTrim(text()),
    ({ argument, ...options }, _, lookalikes) => ({
      acceptsEmpty: trimmed(argument, options) === '',
      run({ output }) {
        const [wanted, given] = [trimmed(argument, options), trimmed(output, options)]
        const isEqual = matchText(given, wanted, { ...options, lookalikes })
        return isEqual ? pass(`is ${quote(wanted)}`) : fail(shouldBe(wanted, given))
      },
    }),
  ),

  'one-of': againstList((output, listed, options, lookalikes) => {
    const [given, labels] = [output.trim(), listed.map((label) => label.trim())]
    if (labels.some((label) => matchText(given, label, { ...options, lookalikes }))) return pass(`is ${quote(given)}`)
    const near = labels.find((label) => quote(label) === quote(given) || readAlike(label, given))
    return fail(near ? shouldBe(near, given) : `should be one of ${quoteList(labels)}, not ${quote(given)}`)
  }),

  'contains-any': againstList((output, parts, options, forbids) => {
    const found = parts.find((part) => finds(output, part, options, forbids))
    return found ? pass(`contains ${quote(found)}`) : fail(`contains none of ${quoteList(parts)}`)
  }),

  'contains-all': againstList((output, parts, options, forbids) => {
    const absent = parts.filter((part) => !finds(output, part, options, forbids))
    if (absent.length > 0) return fail(`does not contain ${quoteList(absent)}`)
    return pass(`contains all of ${quoteList(parts)}`)
  }),

  regex: checkType(
    () => ({
      ...withTrim(filledText()),
      flags: z
        .string()
        .regex(/^[imsu]*$/, 'may hold i, m, s and u')
        .default(''),
    }),
    ({ argument, flags, ...options }, _, forbids) => {
      const allFlags = options['ignore-case'] && !flags.includes('i') ? `${flags}i` : flags
      const find = userRegex(argument, allFlags, 1)
      const plainPattern = argument.replace(INSIDE_WORD, plainly)
      const findAlike = userRegex(plainPattern, allFlags, MOST_MATCHES)
      const matches = (given: string) => find(given).length > 0
      const shown = `\`/${excerpt(argument)}/\``
      if (!/(?<![[\\])[$^]|\(\?<?[=!]|\\B/.test(argument) && matches('')) {
        throw new ConfigError(`${shown} matches every answer. Look for a stray |, or a * or ? on the whole of it.`)
      }
      return {
        run({ output }) {
          const given = trimmed(output, options)
          if (matches(given)) return pass(`matches ${shown}`)
          const plain = plainly(given)
          const mayDiffer = plain !== given || plainPattern !== argument
          if (forbids && mayDiffer && findAlike(plain).some(([match]) => !isPunctuation(match)))
            return pass(`matches ${shown}`)
          // A pattern that is demanded may be there to keep such characters out.
          const isNear = !forbids && plain !== given && matches(plain)
          return fail(`does not match ${shown}${isNear ? `: it ${shouldBe(plain, given)}` : ''}`)
        },
      }
    },
  ),

  'edit-distance': checkType(
    () => ({ ...withTrim(text()), max: amount() }),
    ({ argument, max, ...options }, _, lookalikes) => ({
      run({ output }) {
        // The lengths alone rule out a runaway answer, on which the distance would be slow.
        const isNear = (given: string, wanted: string) =>
          Math.abs(given.length - wanted.length) <= max && distance(given, wanted) <= max
        const near = matchText(trimmed(output, options), trimmed(argument, options), { ...options, lookalikes }, isNear)
        const [measure, shown] = [`${max} ${max === 1 ? 'edit' : 'edits'}`, quote(argument)]
        return near ? pass(`is within ${measure} of ${shown}`) : fail(`is more than ${measure} from ${shown}`)
      },
    }),
  ),
})
