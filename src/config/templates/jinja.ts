import { Environment } from 'minijinja-js'
import { once } from '../../primitives/scheduling.js'
import { canonicalJson, type Json, type JsonObject, mapValues } from '../../text/json.js'
import { exactNumber, printed } from '../sources/as-typed.js'
import { TEMPLATE_FUEL } from '../sources/limits.js'
import type { Engine, OnUndefined } from './engine.js'
import { rewrite } from './jinja-rewrite.js'

/** Maps come out of the engine as `Map`, and null as undefined. */
function fromEngine(value: unknown): Json {
  if (Array.isArray(value)) return value.map(fromEngine)
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, inner]) => [key, fromEngine(inner)]))
  return typeof value === 'bigint' ? Number(value) : ((value ?? null) as Json)
}

/** Null stands for mappings that differ only in their order. */
function indexByContent(value: Json, index = new Map<string, Json>()): Map<string, Json> {
  if (typeof value !== 'object' || value === null) return index
  const content = canonicalJson(value)
  const isTwin = index.has(content) && JSON.stringify(index.get(content)) !== JSON.stringify(value)
  index.set(content, isTwin ? null : value)
  for (const inner of Object.values(value)) indexByContent(inner, index)
  return index
}

/** A filter's arguments by name, however they were given. */
function named(args: unknown[], ...names: string[]): Record<string, unknown> {
  return Object.fromEntries(args.flatMap((arg, index) => (arg instanceof Map ? [...arg] : [[names[index], arg]])))
}

const asText = (value: unknown) => printed(fromEngine(value) ?? 'none')
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': '#34', "'": '#39' }
const escapeHtml = (value: unknown) => asText(value).replace(/[&<>"']/g, (sign) => `&${ENTITIES[sign]};`)
const keySet = (keys: unknown[]) => JSON.stringify(keys.map(String).sort())

/** As Python's: a value that lies exactly halfway goes to the even side. */
function round(value: unknown, { precision = 0, method }: Record<string, unknown>): number {
  if (typeof value !== 'number') throw new Error('"round" needs a number')
  const [digits, scale] = [Number(precision), 10 ** Number(precision)]
  if (method === 'ceil' || method === 'floor') return Math[method](value * scale) / scale
  if (digits < 0) return round(value / 10 ** -digits, {}) * 10 ** -digits
  const isHalf = Math.abs(value * 2 ** (digits + 1)) % 2 === 1
  return isHalf ? (2 * Math.round((value * scale) / 2)) / scale : Number(value.toFixed(digits))
}

/** MiniJinja. `vars` are converted once, not for each case. */
export function startJinja(vars: JsonObject): Engine {
  const environment = new Environment()
  Object.assign(environment, { debug: false, fuel: TEMPLATE_FUEL, undefinedBehavior: 'strict' })
  environment.enablePyCompat()
  environment.addTest('lower', (text: unknown) => /^\P{Lu}*$/u.test(asText(text)) && /\p{Ll}/u.test(asText(text)))
  environment.addTest('upper', (text: unknown) => /^\P{Ll}*$/u.test(asText(text)) && /\p{Lu}/u.test(asText(text)))
  environment.addTest('sequence', (value: unknown) => typeof value === 'string' || value instanceof Object)
  for (const [name, value] of Object.entries(vars)) environment.addGlobal(name, value)
  const sharedIndex = once(() => indexByContent(vars))
  /** The order of keys in the mappings that a template has made. */
  const orders = new Map<string, string[]>()
  let run: { context: JsonObject; onUndefined: OnUndefined; index?: Map<string, Json>; failure?: unknown }

  /** The engine sorts an object's keys. This finds the object as it was written. */
  function original(value: Json): Json {
    if (typeof value !== 'object' || value === null) return value
    run.index ??= indexByContent(run.context)
    const content = canonicalJson(value)
    const given = (run.index.has(content) ? run.index : sharedIndex()).get(content)
    if (given === null)
      throw new Error('two mappings differ only in the order of their keys. Write them as lists of pairs')
    if (given || Array.isArray(value)) return given ?? (value as Json[]).map(original)
    const keys = orders.get(keySet(Object.keys(value))) ?? Object.keys(value)
    // A plain object would put keys that are numbers first.
    return new Proxy(mapValues(value, original), { ownKeys: () => [...new Set(keys)] })
  }
  const json = (value: unknown) => original(fromEngine(value))

  function reordered(map: unknown): [unknown, Json][] {
    if (!(map instanceof Map)) return []
    const keys = new Map([...map.keys()].map((key) => [String(key), key]))
    const entries = Object.entries(json(map) as JsonObject)
    const isSorted = String([...keys.keys()]) === String(entries.map(([key]) => key))
    return isSorted ? [] : entries.map(([key, value]) => [keys.get(key), value])
  }

  const ours: Record<string, (value: unknown, ...args: unknown[]) => unknown> = {
    _print(value, isFloat) {
      if (isFloat && !Number.isFinite(value)) throw new Error('it divides by zero. Test the divisor with {% if %}')
      return printed(json(value)) + (isFloat && /^-?\d+$/.test(String(value)) ? '.0' : '')
    },
    _number: (text) => exactNumber(String(text)) ?? text,
    _undefined: (path, usedIn) => run.onUndefined(String(path).split('.'), String(usedIn)),
    _written: (keys) => Boolean(orders.set(keySet(keys as unknown[]), (keys as unknown[]).map(String))),
    _keys: (map) => reordered(map).map(([key]) => key),
    _values: (map) => reordered(map).map(([, value]) => value),
    _items: reordered,
    // Jinja2's own is made for HTML pages, and writes < and ' as escapes.
    tojson(value, ...args) {
      const { indent = 0 } = named(args, 'indent')
      return JSON.stringify(json(value), null, indent === true ? 2 : Number(indent))
    },
    round: (value, ...args) => round(value, named(args, 'precision', 'method')),
    e: escapeHtml,
    escape: escapeHtml,
    title: (text) =>
      asText(text).replace(/([^-\s({[<])([^-\s({[<]*)/gu, (_, a, b) => a.toUpperCase() + b.toLowerCase()),
    indent(text, ...args) {
      const { width = 4, first, blank } = named(args, 'width', 'first', 'blank')
      const margin = typeof width === 'string' ? width : ' '.repeat(Number(width))
      return (first ? margin : '') + asText(text).replace(blank ? /\n/g : /\n(?=.)/g, (end) => end + margin)
    },
  }
  for (const [name, filter] of Object.entries(ours)) {
    // An exception that crosses into WebAssembly breaks the engine, so the first one is kept until it has returned.
    environment.addFilter(name, (value: unknown, ...args: unknown[]) => {
      try {
        return filter(value, ...args)
      } catch (error) {
        run.failure ??= error
        return ''
      }
    })
  }

  return {
    add(name, source, include) {
      // First as it was written, so that a syntax error is about the user's own text.
      environment.addTemplate(name, source)
      const isFilter = (filter: string) => environment.evalExpr('filter is filter', { filter })
      const { text, ...analysis } = rewrite(source, name, include, isFilter)
      environment.addTemplate(name, text)
      return analysis
    },
    render(name, context, onUndefined) {
      run = { context, onUndefined }
      orders.clear()
      try {
        const text = environment.renderTemplate(name, context)
        if (!run.failure) return text
      } catch (error) {
        run.failure ??= error
      }
      throw run.failure
    },
  }
}
