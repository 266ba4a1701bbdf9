import { distance } from 'fastest-levenshtein'
import { z } from 'zod'
import { amount, filledText, flag, text, textList } from './arguments.js'
import { type CheckType, checkType, fail, pass } from './check-type.js'
import { excerpt, quote, quoteList } from './quote.js'
import { userRegex } from './user-regex.js'

const withCase =
  <Argument extends z.ZodType>(argument: () => Argument) =>
  () => ({ argument: argument(), 'ignore-case': flag() })

const lowerCase = (value: string): string => value.toLowerCase()
const asItIs = (value: string): string => value
const folding = (settings: { 'ignore-case'?: boolean }) => (settings['ignore-case'] ? lowerCase : asItIs)

/** A check that holds the whole answer against one text. */
function against(holds: (output: string, wanted: string) => boolean, does: string, doesNot: string): CheckType {
  return checkType(withCase(filledText), (settings) => {
    const fold = folding(settings)
    const wanted = fold(settings.argument)
    const shown = quote(settings.argument)
    return {
      run: ({ output }) => (holds(fold(output), wanted) ? pass(`${does} ${shown}`) : fail(`${doesNot} ${shown}`)),
    }
  })
}

export const textChecks = (): Record<string, CheckType> => ({
  contains: against((output, part) => output.includes(part), 'contains', 'does not contain'),
  'starts-with': against((output, part) => output.trimStart().startsWith(part), 'starts with', 'does not start with'),
  'ends-with': against((output, part) => output.trimEnd().endsWith(part), 'ends with', 'does not end with'),

  equals: checkType(withCase(text), (settings) => {
    const fold = folding(settings)
    const wanted = settings.argument.trim()
    return {
      acceptsEmpty: wanted === '',
      run: ({ output }) =>
        fold(output.trim()) === fold(wanted)
          ? pass(`is ${quote(wanted)}`)
          : fail(`should be ${quote(wanted)}, not ${quote(output.trim())}`),
    }
  }),

  'one-of': checkType(withCase(textList), (settings) => {
    const fold = folding(settings)
    const labels = new Set(settings.argument.map((label) => fold(label.trim())))
    return {
      run: ({ output }) =>
        labels.has(fold(output.trim()))
          ? pass(`is ${quote(output.trim())}`)
          : fail(`should be one of ${quoteList(settings.argument)}, not ${quote(output.trim())}`),
    }
  }),

  'contains-any': checkType(withCase(textList), (settings) => {
    const fold = folding(settings)
    return {
      run({ output }) {
        const folded = fold(output)
        const found = settings.argument.find((part) => folded.includes(fold(part)))
        return found ? pass(`contains ${quote(found)}`) : fail(`contains none of ${quoteList(settings.argument)}`)
      },
    }
  }),

  'contains-all': checkType(withCase(textList), (settings) => {
    const fold = folding(settings)
    return {
      run({ output }) {
        const folded = fold(output)
        const absent = settings.argument.filter((part) => !folded.includes(fold(part)))
        if (absent.length > 0) return fail(`does not contain ${quoteList(absent)}`)
        return pass(`contains all of ${quoteList(settings.argument)}`)
      },
    }
  }),

  regex: checkType(
    () => ({
      ...withCase(filledText)(),
      flags: z
        .string()
        .regex(/^[imsu]*$/, 'may hold i, m, s and u')
        .default(''),
    }),
    ({ argument, flags, 'ignore-case': ignoreCase }) => {
      const match = userRegex(argument, ignoreCase && !flags.includes('i') ? `${flags}i` : flags)
      const shown = `\`/${excerpt(argument)}/\``
      return {
        run: ({ output }) => (match(output.trim()) ? pass(`matches ${shown}`) : fail(`does not match ${shown}`)),
      }
    },
  ),

  'edit-distance': checkType(
    () => ({ ...withCase(text)(), max: amount() }),
    (settings) => {
      const fold = folding(settings)
      const wanted = fold(settings.argument.trim())
      const measure = `${settings.max} ${settings.max === 1 ? 'edit' : 'edits'}`
      return {
        run({ output }) {
          const given = fold(output.trim())
          // The lengths alone rule out a runaway answer, on which the distance would be slow.
          const near = Math.abs(given.length - wanted.length) <= settings.max && distance(given, wanted) <= settings.max
          const shown = quote(settings.argument)
          return near ? pass(`is within ${measure} of ${shown}`) : fail(`is more than ${measure} from ${shown}`)
        },
      }
    },
  ),
})
