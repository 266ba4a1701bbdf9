import type { Location } from '../core/errors.js'
import type { CapturedRequest, Target } from '../core/request.js'
import type { Json } from '../text/json.js'

const MOST_FILES = 3

function linesOf(value: Json, name: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => linesOf(item, name))
  if (typeof value !== 'object' || value === null) return [`${name}:${/\n/.test(String(value)) ? '\n' : ' '}${value}`]
  // A message's role reads best before its content.
  const keys = Object.keys(value).sort((a, b) => Number(b === 'role') - Number(a === 'role') || (a < b ? -1 : 1))
  return keys.flatMap((key) => linesOf(value[key] ?? null, name ? `${name}.${key}` : key))
}

/** For a diff. Not JSON, in which a prompt is one line. */
export function readableRequest(request: CapturedRequest | undefined): string {
  return request ? [`POST ${new URL(request.url).pathname}`, ...linesOf(request.body, '')].join('\n') : ''
}

/** The lines, or with `by` other parts, that only the second text has, and then those that only the first has. */
export function changedParts(before: string, after: string, by: string | RegExp = '\n'): string[] {
  const [old, now] = [new Set(before.split(by)), new Set(after.split(by))]
  return [...[...now].filter((part) => !old.has(part)), ...[...old].filter((part) => !now.has(part))]
}

/** Of the changed files that the code has read, those whose change has most of the words that changed in the request. */
export async function editsBehind(before: string, after: string, base: Target, head: Target): Promise<Location[]> {
  const WORD_GAP = /[^\p{L}\p{N}]+/u
  const words = changedParts(before, after, WORD_GAP).filter(Boolean)
  const found: { edit: Location; shared: number }[] = []
  for (const path of new Set([head, base].flatMap(({ files }) => files?.loaded() ?? []))) {
    if (!(await isChanged(path, base, head))) continue
    const [old = '', now = ''] = [base, head].map(({ files }) => files?.text(path))
    const edited = new Set(changedParts(old, now).join(' ').split(WORD_GAP))
    const kept = new Set(old.split('\n'))
    const isNew = (line: string) => !kept.has(line) && line.split(WORD_GAP).some((word) => words.includes(word))
    const line = now.split('\n').findIndex(isNew) + 1 || undefined
    found.push({ edit: { file: path, line }, shared: words.filter((word) => edited.has(word)).length })
  }
  const most = Math.max(...found.map(({ shared }) => shared))
  return found.flatMap(({ edit, shared }) => (shared === most ? edit : [])).slice(0, MOST_FILES)
}

/** A file that git ignores, such as `.env`, is only on the head, and is no change. */
async function isChanged(path: string, { files: base }: Target, { files: head }: Target): Promise<boolean> {
  if (!base || !head || (await base.hash([path])) === (await head.hash([path]))) return false
  return (await base.isListed(path)) || head.isListed(path)
}
