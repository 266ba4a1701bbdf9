import { ConfigError } from '../../core/errors.js'
import type { Analysis, Include } from './engine.js'
import { replaceTags, type Token } from './jinja-tags.js'

/** The text of the token at this distance from the current one. */
type Near = (distance: number) => string

const KEYWORD = /^(?:if|else|in|not|and|or|recursive)$/
const VARIABLE = /^(?!(?:[Tt]rue|[Ff]alse|[Nn]one|loop|caller|self|super)\b)[a-zA-Z_][\w.]*$/
const COMPARES = /^(?:[<>]=?|[=!]=)$/
const SEPARATES = /^(?:and|or|if|else|[,:])$/
const ARITHMETIC = /^(?:[<>]=?|[-%]|[*/]+)$/
const OPTIONAL = /^(?:\|d(?:efault)?|is\s+(?:not\s+)?(?:un)?defined)$/
const ITERATES = /^\|(?:join|first|last|list|map|select|reject|unique|reverse|batch|slice)$/
const OPENS = /^(?:\[|[|.]items|\.(?:keys|values|get)|\|(?:length|count|\w*sort|\w+attr|sum|min|max|groupby|tojson))$/

/** The engine sorts a mapping's keys. The filters `_keys`, `_values` and `_items` give nothing where that is right. */
const inOrder = (value: string) => `(${value} is mapping and ${value}|_keys or ${value})`
const isVariable = (text: string) => VARIABLE.test(text) && !KEYWORD.test(text)
const flat = (tokens: Token[]): string[] => tokens.flatMap(({ text, inner = [] }) => [text, ...flat(inner)])
const bracketed = (open: string, inside: string) => open + inside + ')]}'['([{'.indexOf(open)]
const asWritten = (tokens: Token[]): string =>
  tokens.map(({ text, inner }) => (inner ? bracketed(text, asWritten(inner)) : text)).join(' ')

/**
 * The same template, such that MiniJinja renders it as Jinja2 would. Its binding has no loader and no hook for printing,
 * lets undefined values through filters, sorts mappings, and shares one scope among the turns of a loop.
 */
export function rewrite(source: string, name: string, include: Include, isFilter: (name: string) => boolean) {
  const found: Analysis = { uses: [], locals: [] }
  const blocks: string[] = []

  function statement(open: string, tokens: Token[], close: string): string {
    const [keyword = '', second = '', third = ''] = tokens.map(({ text }) => text)
    const binding = (word: string) => tokens.findIndex(({ text }) => text === word) + 1 || tokens.length
    const kept = keyword === 'for' ? binding('in') : keyword === 'set' ? binding('=') : 1
    const [head, rest] = [tokens.slice(0, kept), tokens.slice(kept)]
    // Here an inner level would see what the outer one has set.
    const wasRead = () => [...found.uses.map(({ path }) => path.join('.')), ...flat(rest)].includes(second)
    if (keyword === 'set' && blocks.includes('recursive') && !second.includes('.') && wasRead())
      throw new ConfigError(`a recursive loop sets "${second}", which was read before. Set another name.`)
    if (keyword === 'autoescape' && !/^false$/i.test(second))
      throw new ConfigError('in place of "autoescape", write {{ value | e }}.')
    found.locals.push(...flat(head.slice(1)).filter(isVariable))
    if (keyword === 'for') {
      blocks.push(rest.at(-1)?.text === 'recursive' ? 'recursive' : keyword)
      const end = rest.findIndex(({ text }) => text === 'if' || text === 'recursive')
      const items = expression(rest.splice(0, end === -1 ? rest.length : end), true)
      return `${open} set _v = (${items}) %}{% ${asWritten(head)} ${inOrder('_v')} ${expression(rest)} %}{% with ${close}`
    }
    const endsTurn = /^(?:else|endfor|endif)$/.test(keyword) && /for|recursive/.test(blocks.pop() ?? '')
    if (keyword === 'if' || keyword === 'else') blocks.push(keyword)
    if (endsTurn) return `${open} endwith %}{% ${keyword} ${close}`
    if (keyword === 'with') found.locals.push(...flat(rest.filter((_, index) => rest[index + 1]?.text === '=')))
    if (/^(?:set|if|elif|with)$/.test(keyword))
      return `${open} ${asWritten(head)} ${expression(rest, keyword === 'set')} ${close}`
    if (/^(?:include|extends|import|from)$/.test(keyword)) {
      const isLiteral = /^["']/.test(second) && /^(?!if$)\w*$/.test(third)
      rest[0] = { text: `"${include(isLiteral ? second.slice(1, -1) : undefined, third === 'ignore')}"` }
      if (keyword !== 'include') found.locals.push(...flat(rest.slice(2)).filter(isVariable))
    } else if (/^(?:macro|call|filter|do)$/.test(keyword)) {
      // These mix new names with variables, so each is handed over and none is demanded.
      for (const text of flat(rest).filter(isVariable)) found.uses.push({ path: text.split('.'), optional: true })
    }
    return `${open} ${keyword} ${asWritten(rest)} ${close}`
  }

  /** Each of `parts` is an operator, or an operand with its members, calls and filters. */
  function expression(tokens: Token[], looped = false): string {
    const parts: string[] = []
    const joints = tokens.flatMap(({ text }) => (COMPARES.test(text) ? '<' : (SEPARATES.exec(text) ?? [])))
    if (joints.join('').includes('<<')) throw new ConfigError('write the comparison "a < b < c" as "a < b and b < c".')
    for (const [index, { text, inner }] of tokens.entries()) {
      const near = (distance: number) => tokens[index + distance]?.text ?? ''
      const follows = inner ? /^[\w"'([{|.]/.test(near(-1)) && !KEYWORD.test(near(-1)) : /^(?:[|.]|is\s)/.test(text)
      let value = (follows && parts.pop()) || ''
      const comma = inner?.findIndex((token) => token.text === ',') ?? -1
      if (text.startsWith('|') && !isFilter(text.slice(1))) throw new Error(`filter not found: ${text.slice(1)}`)
      if (inner && near(-1) === '.get' && comma > 0) {
        const [key, fallback] = [expression(inner.slice(0, comma)), expression(inner.slice(comma + 1))]
        value = `(${value.slice(0, -'.get'.length)}[${key}]|default(${fallback}))`
      } else if (inner && /^\.(?:keys|values|items)$/.test(near(-1))) {
        value = `(${value.replace(/\.(\w+)$/, '|_$1')} or ${value}())`
      } else if (inner) value += group(text, inner, near(-1))
      else if (isVariable(text) && near(1) !== '(' && near(1) !== '=') value = variable(near, looped && index === 0)
      else value = text === '|items' ? `(${value}|_items or ${value}|items)` : `${value} ${text}`
      // This filter's result has no length, so it cannot be indexed from its end.
      const applied = inner ? near(-1) : near(1) !== '(' && text
      if (applied === '|split') value += '|list'
      // A whole number comes back from our own filter as an integer.
      if (applied === '|round')
        value = `(${value}|float if ${value.slice(0, value.lastIndexOf('|round'))} is float else ${value})`
      // `prepared` repeats its operand, which a macro's call would not bear.
      const calls = follows ? !/^(?:\.get|\|d|\|default|dict)$/.test(near(-1)) : flat(inner ?? []).includes('(')
      const mayBeMapping = text === '(' ? !calls : /^[[{.]/.test(text) || isVariable(text)
      parts.push(mayBeMapping ? prepared(value, near, parts.at(-1)?.trim()) : value)
    }
    return parts.join(' ')
  }

  function group(open: string, inner: Token[], before: string): string {
    const value = expression(inner)
    if (before === '.join') return `(${inOrder(`(${value})`)})`
    // `_written` notes the order of a new mapping's keys.
    const names = inner.flatMap(({ text }, end) => {
      if (text !== (open === '{' ? ':' : '=')) return []
      const key = inner.slice(inner.findLastIndex((token, at) => at < end && token.text === ',') + 1, end)
      return open === '{' ? asWritten(key) : `"${asWritten(key)}"`
    })
    if (open === '{' && names.length > 1) return `({${value} } if [${names}]|_written)`
    return before === 'dict' && names.length > 1 ? `(${value}, **({} if [${names}]|_written))` : bracketed(open, value)
  }

  function variable(near: Near, looped: boolean): string {
    const path = near(0).split('.')
    const [optional, iterated] = [OPTIONAL.test(near(1)), looped && !near(1).startsWith('|')]
    found.uses.push({ path: [...path], optional, opened: iterated || OPENS.test(near(1)) || ITERATES.test(near(1)) })
    const tail = optional ? path.splice(-1) : []
    const [whole, number] = [path.join('.'), isComputedWith(near) && !optional]
    if (!whole) return near(0)
    const defined = path.map((_, index) => `${path.slice(0, index + 1).join('.')} is defined`).join(' and ')
    const value = `(${whole} if ${defined} else "${whole}"|_undefined("${name}"))`
    return [number ? `(${value}|_number if ${value} is string else ${value})` : value, ...tail].join('.')
  }

  const text = replaceTags(source, (open, tokens, close) => {
    if (open.startsWith('{%')) return statement(open, tokens, close)
    const print = '_v if _v is undefined or _v is string else _v|_print(_v is float)'
    return `{%${open.slice(2)} set _v = (${expression(tokens)}) %}{{ ${print} ${close}`
  })
  return { ...found, text }
}

/** An operand as the filter or operator beside it needs it. */
function prepared(value: string, near: Near, before?: string): string {
  const joined = near(1) === '~' || (before === '~' && !/^[|.([]/.test(near(1)))
  if (/^[[.]/.test(near(0)) && (joined || (near(1).startsWith('|') && !OPTIONAL.test(near(1)))))
    value = `(${value} if ${value} is defined else ${value}.absent)`
  if (joined || near(1) === '|string')
    return `(${value}|_print if ${value} is mapping or ${value} is none else ${value})`
  if (near(1) === '|join')
    value = `(${value}|map("_print") if ${value} is sequence and ${value}|select("mapping")|list else ${value})`
  return ITERATES.test(near(1)) ? inOrder(value) : value
}

/** Where text that spells a number counts as that number. */
function isComputedWith(near: Near): boolean {
  if (/^[|.[]/.test(near(1))) return /^\|(?:round|abs)$/.test(near(1))
  const computes = (side: number) =>
    (ARITHMETIC.test(near(side)) && !(COMPARES.test(near(side)) && /^["']/.test(near(2 * side)))) ||
    (/^(?:[=!]=|\+)$/.test(near(side)) && /^\d/.test(near(2 * side)))
  return computes(1) || computes(-1)
}
