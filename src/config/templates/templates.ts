import { posix } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import type { Case } from '../../core/case.js'
import { ConfigError, formatLocation, type Location, messageOf } from '../../core/errors.js'
import type { PromptPart } from '../../core/variant.js'
import { isJsonObject, type Json, type JsonObject } from '../../text/json.js'
import { didYouMean } from '../../text/suggest.js'
import { member, printed } from '../sources/as-typed.js'
import { MAX_RENDERED_CHARACTERS, TEMPLATE_FUEL, TEMPLATE_MEMORY_MIB } from '../sources/limits.js'
import type { Sources } from '../sources/sources.js'
import type { Analysis, Engine } from './engine.js'

/** A template in a file of its own has a location without a line. */
export type TemplateSource = { text: string; location: Location }

/** What one rendering reads. */
export interface Scope {
  testCase: Pick<Case, 'id' | 'fields' | 'asTyped' | 'location'>
  /** The outputs of a chain's earlier steps. */
  steps?: JsonObject
  /** `steps` only stands in for outputs to come, so nothing counts as missing from them. */
  rehearsal?: boolean
}

/** Its uses and locals are also those of its includes. */
export interface Template extends Analysis {
  location: Location
  includes: PromptPart[]
  /** Throws a ConfigError at the case's line. */
  render(scope: Scope): string
}

/** The language of templates. */
export interface Dialect {
  start(vars: JsonObject): Promise<Engine>
  /** As `plainPieces`, for the templates that this language can render without its engine. */
  pieces(text: string): string[] | undefined
  print(value: Json): string
  /** An undefined variable prints as nothing. */
  lenient?: boolean
}

type Added = Analysis & TemplateSource & { name: string; included: Added[] }

/** For an output that is yet to come: it can be printed, looped over and computed with. */
export const STAND_IN = '1'

const NAME =
  /^(?!(?:if|else|in|not|and|or|is|[Tt]rue|[Ff]alse|[Nn]one)$)[\p{L}_][\p{L}\d_]*(?:\.[\p{L}_][\p{L}\d_]*)*$/u

/** For a template of nothing but text and `{{ names }}`: texts at the even places, names at the odd ones. */
export function plainPieces(text: string): string[] | undefined {
  const pieces = text.split(/\{\{\s*([^\s{}]+)\s*\}\}/)
  const isPlain = pieces.every((piece, index) =>
    index % 2 ? NAME.test(piece) : !/\{[{%#]/.test(piece) && (index === pieces.length - 1 || !piece.endsWith('{')),
  )
  return isPlain ? pieces : undefined
}

const JINJA: Dialect = {
  start: async (vars) => (await import('./jinja.js')).startJinja(vars),
  // Like Jinja, this drops the line break that editors put at the end of a file.
  pieces: (text) => plainPieces(text.replace(/\n$/, '')),
  print: printed,
}

/** The templates of one suite. Those of only text and `{{ names }}` never need the engine, which is slow to start. */
export class Templates {
  private engine?: Engine
  private count = 0
  private starting?: Promise<Engine>
  private readonly added = new Map<string | undefined, Added>()

  /** `vars` are shared variables. A case's field of the same name comes first. */
  constructor(
    private readonly options: { sources: Sources; vars?: JsonObject },
    private readonly dialect = JINJA,
  ) {}

  async load(source: TemplateSource): Promise<Template> {
    if (!this.dialect.pieces(source.text)) await this.startEngine()
    return this.compile(source)
  }

  /** Must come before `compile`, unless the text is plain. */
  async startEngine(): Promise<void> {
    // Fuel counts steps, and one step can double a text. The user's code runs in other processes, without this cap.
    if (!this.starting) setFlagsFromString(`--wasm-max-mem-pages=${TEMPLATE_MEMORY_MIB * 16}`)
    this.starting ??= this.dialect.start(this.options.vars ?? {})
    this.engine = await this.starting
  }

  compile(source: TemplateSource): Template {
    const pieces = this.dialect.pieces(source.text)
    const template = pieces ? this.plain(pieces, source.location) : this.full(source)
    const names = rootsOf(template)
    let forEveryCase: string | undefined
    const render = (scope: Scope): string => {
      const varies = names.some((name) => ownValue(name, scope) !== undefined)
      const read = scope.rehearsal && !names.includes('steps') ? { testCase: scope.testCase } : scope
      const text = (!varies && forEveryCase) || template.render(read)
      if (!varies) forEveryCase = text
      if (text.length <= MAX_RENDERED_CHARACTERS) return text
      const { id, location } = scope.testCase
      const limit = `the limit of ${MAX_RENDERED_CHARACTERS / 1e6} million characters`
      throw new ConfigError(`case "${id}" makes ${formatLocation(source.location)} longer than ${limit}.`, location)
    }
    return { ...template, render }
  }

  private lookUp([name = '', ...inner]: string[], scope: Scope): Json | undefined {
    const own = ownValue(name, scope)
    return inner.reduce<Json | undefined>(member, own === undefined ? member(this.options.vars, name) : own)
  }

  private missing(path: string[], usedAt: Location, scope: Scope, locals: string[]): string {
    const [isLocal, ofSteps] = [locals.includes(path[0] ?? ''), path[0] === 'steps' && scope.steps !== undefined]
    if (this.dialect.lenient) return ''
    if (scope.rehearsal && (ofSteps || isLocal)) return STAND_IN
    const { id, fields, location } = scope.testCase
    const depth = path.findIndex((_, index) => this.lookUp(path.slice(0, index + 1), scope) === undefined)
    const holder = depth > 0 ? this.lookUp(path.slice(0, depth), scope) : { ...this.options.vars, ...fields }
    const similar = didYouMean(path[depth] ?? '', isJsonObject(holder) && !isLocal ? Object.keys(holder) : [])
    const remedy = similar || ` Add it, or write {{ ${path.join('.')} | default("") }}.`
    const usedBy = `which ${formatLocation(usedAt)} uses`
    const problem = ofSteps
      ? `step "${path[1]}" gave no JSON with "${path.slice(2).join('.')}", ${usedBy}.`
      : `case "${id}" has no field "${path.join('.')}", ${usedBy}.${remedy}`
    throw new ConfigError(problem, location)
  }

  private plain(pieces: string[], location: Location): Template {
    const uses = pieces.filter((_, index) => index % 2 === 1).map((name) => ({ path: name.split('.') }))
    const render = (scope: Scope) =>
      uses.reduce((text, { path }, index) => {
        const value = this.lookUp(path, scope)
        const shown = value === undefined ? this.missing(path, location, scope, []) : this.dialect.print(value)
        return text + shown + pieces[2 * index + 2]
      }, pieces[0] ?? '')
    return { location, uses, locals: [], includes: [], render }
  }

  private full(source: TemplateSource): Template {
    const { engine } = this
    if (!engine) throw new Error('The template engine was not started.')
    const top = this.add(source, engine)
    const reached = new Set([top])
    for (const { included } of reached) for (const inner of included) reached.add(inner)
    const all = [...reached]
    const includes = all.slice(1).map(({ text, location }) => ({ label: location.file, text, location }))
    const [uses, locals] = [all.flatMap((added) => added.uses), all.flatMap((added) => added.locals)]
    const names = rootsOf({ uses })
    const render = (scope: Scope) => {
      const given = names.map((name) => [name, ownValue(name, scope)]).filter(([, value]) => value !== undefined)
      try {
        return engine.render(top.name, Object.fromEntries(given), (path, usedIn) =>
          this.missing(path, (this.added.get(usedIn) ?? top).location, scope, locals),
        )
      } catch (error) {
        if (error instanceof ConfigError) throw error
        // The fault may be the stand-in's, such as an item that it lacks.
        if (scope.rehearsal) return ''
        const { id, location } = scope.testCase
        throw this.explained(error, top, `for case "${id}" (${formatLocation(location)}), `)
      }
    }
    return { location: top.location, uses, locals, includes, render }
  }

  private add({ text, location }: TemplateSource, engine: Engine): Added {
    const { sources } = this.options
    // In hex, a file's name needs no quoting and has no extension, which would turn on escaping.
    const name = `template-${location.line === undefined ? `x${Buffer.from(location.file).toString('hex')}` : this.count++}`
    const known = this.added.get(name)
    if (known) return known
    const added: Added = { name, text, location, uses: [], locals: [], included: [] }
    this.added.set(name, added)
    const include = (path: string | undefined, optional: boolean) => {
      if (path === undefined)
        throw new ConfigError('an include needs a path in quotes. To choose between files, put each in an {% if %}.')
      const found = sources.find(path) ?? sources.find(path, posix.dirname(location.file))
      if (!found && optional) return 'absent'
      const { file, text } = found ?? sources.read(path)
      const inner = this.add({ text, location: { file } }, engine)
      added.included.push(inner)
      return inner.name
    }
    try {
      return Object.assign(added, engine.add(name, text, include))
    } catch (error) {
      this.added.delete(name)
      if (error instanceof ConfigError) throw new ConfigError(error.problem, error.location ?? location)
      throw this.explained(error, added)
    }
  }

  private explained(error: unknown, template: Added, prefix = ''): ConfigError {
    const message = messageOf(error)
    const [, cause = message, name, line] = /^(.*) \(in (template-\w+):(\d+)\)$/m.exec(message) ?? []
    const { location } = this.added.get(name) ?? template
    // The binding does not pass on why an include failed.
    const included = this.added.get(/error in "(template-\w+)"/.exec(cause)?.[1])?.location.file
    const problem = included ? `the included ${included} fails, loops too long or includes itself.` : describe(cause)
    return new ConfigError(prefix + problem, line ? { ...location, line: location.line ?? Number(line) } : location)
  }
}

function describe(cause: string): string {
  const [, filter] = /^filter not found: (.*)/.exec(cause) ?? []
  if (filter) return `the template uses a filter "${filter}", which does not exist.`
  if (cause.startsWith('syntax error'))
    return `the template has a ${cause}. To send braces as they are, put them between {% raw %} and {% endraw %}.`
  if (cause.includes('out of fuel'))
    return `the template runs past the limit of ${TEMPLATE_FUEL / 1e6} million steps. Shorten its loops.`
  if (/^unreachable$|out of memory|string too long/.test(cause))
    return `the template runs past the limit of ${TEMPLATE_MEMORY_MIB} MiB of memory. Make it build less text.`
  if (cause === 'stack overflow') return 'the template calls or includes itself without end.'
  if (cause === 'undefined value')
    return 'the template uses an item or a field that is not there. Test for it with "is defined".'
  return `the template fails: ${cause}.`
}

/** The variables that a template reads. */
export function rootsOf({ uses }: Pick<Template, 'uses'>): string[] {
  return [...new Set(uses.flatMap(({ path }) => path.slice(0, 1)))]
}

function ownValue(name: string, { testCase, steps }: Scope): Json | undefined {
  return steps && name === 'steps' ? steps : member(testCase.asTyped ?? testCase.fields, name)
}
