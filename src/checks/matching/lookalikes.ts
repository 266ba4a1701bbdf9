export interface TextOptions {
  'ignore-case'?: boolean
  /** Texts that read alike count as equal. */
  lookalikes?: boolean
}

/** The joiners are left out: they change how Persian, Indic scripts and emoji read. */
const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\p{Variation_Selector}|\r(?=\n)/gu
/** Spaces, the ellipsis, ligatures and full-width forms. NFKC on everything would also turn `10²` into `102`. */
const WIDE = /[\p{Zs}\u2026\ufb00-\ufb06\uff01-\uff9f]+/gu

/** The text as a plain keyboard would type it. Dashes stay, since checks are written to forbid them. */
export function plainly(text: string): string {
  if (!/[^ -~\n]|\\u/.test(text)) return text
  return text
    .replace(/\\u([\da-fA-F]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(INVISIBLE, '')
    .replace(WIDE, (wide) => wide.normalize('NFKC'))
    .replace(/[‘’‚‛ʼ′´]/g, "'")
    .replace(/[“”„‟″]/g, '"')
    .replace(/[\u2010-\u2012\u2212]/g, '-')
    .normalize()
}

/** Markdown's emphasis and code marks: `**` anywhere, the others where they touch one end of a word. */
const EMPHASIS = /\*\*|~~|(?<![\p{L}\p{N}])[*_`]{1,3}(?=\S)|(?<=\S)[*_`]{1,3}(?![\p{L}\p{N}])/gu

/** The running text that a reader sees: no emphasis, and one space for spaces and a wrapped line. A paragraph still ends. */
export function runningText(text: string): string {
  return text
    .replace(/(?<!\\)\\n/g, '\n')
    .replace(EMPHASIS, '')
    .replace(/(?:\s{2,}|[^\S ])(?:(?<=\n)> )?/g, (gap) => (/\n.*\n/s.test(gap) ? gap : ' '))
}

/** A check for such a text, as for `’` or an ASCII comma, is about those very characters. */
export const isPunctuation = (text: string): boolean => /^[\p{P}\s]+$/u.test(text)

/** Lower case alone keeps `ß` from `SS`, `ς` from `σ` and `İ` from `i`. */
const caseless = (text: string): string => text.toLowerCase().replaceAll('i\u0307', 'i').toUpperCase()

/** Whether `holds` is true of an answer and a check's text, as they are or as the options let them be read. */
export function matchText(
  given: string,
  wanted: string,
  options: TextOptions,
  holds = (answer: string, text: string) => answer === text,
): boolean {
  const cased = options['ignore-case'] ? caseless : String
  if (holds(cased(given), cased(wanted))) return true
  if (!options.lookalikes) return false
  const plain = plainly(wanted)
  return plain !== '' && !isPunctuation(plain) && holds(cased(plainly(given)), cased(plain))
}
