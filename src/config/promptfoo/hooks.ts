import { CallError, messageOf } from '../../core/errors.js'
import { digest } from '../../core/fingerprint.js'
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../text/json.js'
import type { ConfigNode } from './reading/config-node.js'
import type { HookEvent, Hooks, Reading } from './reading/reading.js'
import { codeFile, codeReference } from './reading/user-code.js'

const EVENTS: HookEvent[] = ['beforeAll', 'beforeEach', 'afterEach', 'afterAll']

/** What promptfoo gives the `after` hooks once an answer is scored, as a member, a key or a destructured name. */
const SCORES = /(?<=[.{,]\s?|[[(]["'])(?:results|success|score|gradingResult|namedScores|failureReason)\b/g

function noteOnScores(path: string, source: string): string {
  const names = [...new Set(source.match(SCORES))].map((name) => `"${name}"`).join(', ')
  if (!names) return 'the hooks "afterEach" and "afterAll" run to clean up, and are given no scores.'
  return (
    `${path} reads ${names}, but hooks get no scores: "afterEach" runs before scoring, and "afterAll" has empty ` +
    '"results". Do not rely on what it reports. Read the scores from the JSON result in a later step.'
  )
}

/** `warn` is told of a failure in an `after` hook, which may come once the report is made. */
export function readHooks(reading: Reading, warn?: (text: string) => void): Hooks | undefined {
  const { config, diagnostics } = reading
  const hooks = config
    .get('extensions')
    .items()
    .map((entry) => {
      const reference = entry.text() ?? ''
      const { path, name } = codeReference(reference)
      // A function that is named for an event gets only that one.
      const only = EVENTS.find((event) => event === name)
      const called = codeFile(reference, 'get_transform', entry, reading)
      const source = config.sources.find(path)?.text
      if (!only?.startsWith('before')) diagnostics.warn(entry, noteOnScores(path, source ?? ''))
      return { ...called, only, source }
    })
  if (hooks.length === 0) return undefined

  async function run(event: HookEvent, given: JsonObject): Promise<JsonObject> {
    let context = given
    for (const { code, options, only } of hooks.filter(({ only = event }) => only === event)) {
      const args = only ? [context, { hookName: event }] : [event, context]
      const result = await reading.inputCode.call(code, args, { ...options, mayChange: args.indexOf(context) })
      if (isJsonObject(result)) context = { ...context, ...result }
    }
    return context
  }

  const failed = new Set<HookEvent>()
  return {
    version: digest(canonicalJson(hooks.map(({ code, source }) => [code, source]))),
    run,
    runAfter: (event, context) =>
      run(event, context).catch((error: unknown) => {
        if (failed.has(event) || (error instanceof CallError && error.kind === 'cancelled')) return
        failed.add(event)
        warn?.(`An "${event}" hook failed, which changes no result. It is given no scores. ${messageOf(error)}`)
      }),
  }
}

export const isSame = (a: Json | undefined, b: Json | undefined) =>
  canonicalJson(a ?? null) === canonicalJson(b ?? null)

/** `entry` with what a hook changed in it. All else keeps its line, and in a fork's run its side. */
export function revised(entry: ConfigNode, before: JsonObject, after: Json | undefined): ConfigNode {
  const now = entry.holding(after).mapping()
  const changed = Object.keys({ ...before, ...now }).filter((key) => !isSame(before[key], now[key]))
  return entry.with(Object.fromEntries(changed.map((key) => [key, entry.get(key).holding(now[key])])))
}

/** The same for a list, whose new entries are held by `place`. */
export function revisedList(entries: ConfigNode[], after: Json | undefined, place: ConfigNode): ConfigNode[] {
  const known = new Map(entries.map((entry) => [canonicalJson(entry.value), entry]))
  return place
    .holding(after)
    .items()
    .map((entry) => known.get(canonicalJson(entry.value)) ?? entry)
}
