const STRING = String.raw`'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"`
const DATE = String.raw`datetime\.date(?:time)?\(\d[\d, ]*\)`
/** These print as their one argument. */
const WRAPPER = String.raw`(?:array|np\.\w+|frozenset|Timestamp|Decimal|UUID)\(`
const TOKEN = new RegExp(String.raw`${STRING}|${DATE}|set\(\)|${WRAPPER}|,\s*dtype=[^)]{1,20}|[-+.\w]+|\S`, 'g')
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|[nrt\\'"])/g
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t' }
const WORDS = new Map(
  Object.entries({ True: 'true', False: 'false', None: 'null', nan: 'null', NaT: 'null', 'set()': '[]' }),
)

/** As `str()` gives it. */
function dateText(token: string): string {
  const [year, month, day, hour = '00', minute = '00', second = '00', micro] = (token.match(/\d+/g) ?? []).map((part) =>
    part.padStart(2, '0'),
  )
  const time = ` ${hour}:${minute}:${second}${micro ? `.${micro.padStart(6, '0')}` : ''}`
  return `${year}-${month}-${day}${token.startsWith('datetime.datetime') ? time : ''}`
}

function scalarAsJson(token: string): string {
  if (/^datetime\..*\)$/.test(token)) return `"${dateText(token)}"`
  if (!/^['"]./s.test(token)) return WORDS.get(token) ?? token.replace(/(?<=\d)\.$/, '.0')
  const character = (_: string, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? code)
  return JSON.stringify(token.slice(1, -1).replace(ESCAPE, character))
}

/** Braces with no colon of their own hold a set, which becomes a list. */
function setsAsLists(tokens: string[]): void {
  const open: { at: number; isDict: boolean }[] = []
  tokens.forEach((token, at) => {
    if (token === '{') open.push({ at, isDict: tokens[at + 1] === '}' })
    const braces = token === '}' ? open.pop() : open.at(-1)
    if (braces && token === ':') braces.isDict = true
    if (braces && token === '}' && !braces.isDict) [tokens[braces.at], tokens[at]] = ['[', ']']
  })
}

/** Brackets that open on a quoted text, a call or an object's `<…>`. */
export const looksLikePython = (text: string): boolean => /^[[{(]+('|<[\w.]+[ :]|[\w.]+\().*[\]})]$/s.test(text)

/** Respells a list, a set or a dict as Python prints it, which is what pandas puts in a cell. Other text gives invalid JSON. */
export function pythonAsJson(text: string): string {
  const tokens: string[] = text.match(TOKEN) ?? []
  // Broken JSON may be the very input to test with, so it is not mended.
  const isPython =
    /^\[[^,]*$|^\{-?[\d.]+(, -?[\d.]+)+\}$/.test(text) ||
    tokens.some((token) => WORDS.has(token) || /^'|\($|^datetime\./.test(token))
  if (!isPython) return text
  setsAsLists(tokens)
  const closers: string[] = []
  let afterValue = false
  const parts = tokens.map((token, index) => {
    // NumPy prints no commas, so all are dropped and put in anew.
    if (token.startsWith(',')) return ''
    const comma = afterValue ? ',' : ''
    afterValue = !/[[{(:]$/.test(token)
    if (token.endsWith('(')) {
      closers.push(token === '(' ? ']' : '')
      return comma + (token === '(' ? '[' : '')
    }
    if (token === ')') return closers.pop() ?? token
    if (/^[\]}:]$/.test(token)) return token
    return comma + (/^\d+$/.test(token) && tokens[index + 1] === ':' ? `"${token}"` : scalarAsJson(token))
  })
  return parts.join('')
}
