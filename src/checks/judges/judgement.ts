import { jsonrepair } from 'jsonrepair'
import { isJsonObject, type Json, type JsonObject, parseJson } from '../../text/json.js'
import { type JsonSpan, jsonSpans } from '../matching/json-spans.js'

export type JudgeScale = readonly [low: number, high: number]

/** `score` is on the judge's scale. One of `pass` and `score` is there. */
export interface Judgement {
  pass?: boolean
  score?: number
  reason?: string
}

type Reading = Judgement | { objection: string }

const VERDICT_KEY = /\b(?:pass|passed|score)\\?["'”]?\s*:/gi
/** The form that was asked for. Its reason is taken as it stands, whatever LaTeX or JSON it quotes. */
const AS_ASKED = /^\{+\s*"reason"\s*:\s*"(.*?)"((?:\s*,\s*"(?:pass|score)"\s*:\s*"?[\w./]+"?){1,2})[\s,}]*$/s
/** What follows an object that was closed early, by a brace that its reason quotes. */
const GOES_ON = /^[^{]*,\s*"(?:pass|score)"\s*:/
const WORDS: Record<string, boolean> = { true: true, yes: true, pass: true, false: false, no: false, fail: false }

const verdictsIn = (text: string): string[] => text.match(VERDICT_KEY)?.map((key) => key.toLowerCase()) ?? []

/** A judge's JSON is not under test, so it is mended, unless a grade that it quotes could be taken for its own. */
function repaired(source: string): Json | undefined {
  const [, reason, verdict] = AS_ASKED.exec(source) ?? []
  const keys = verdictsIn(verdict ?? source)
  if (new Set(keys).size < keys.length) return undefined
  const text =
    reason === undefined ? source : `{"reason":${JSON.stringify(parseJson(`"${reason}"`) ?? reason)}${verdict}}`
  try {
    // The library stops at a fraction and at `\underline`, and drops any other stray backslash.
    const quoted = text.replace(/(score"\s*:\s*)([\d.]+\/\d+)/, '$1"$2"')
    return parseJson(
      jsonrepair(quoted.replace(/(\\(?:["'\\/bfnrt]|u[\da-fA-F]{4}))|\\/g, (_, valid) => valid ?? '\\\\')),
    )
  } catch {
    return undefined
  }
}

/** JSON.parse keeps the last of two equal keys, so each is made unique first. `source` may be broken, and then has none. */
function contradictsItself(source: string): boolean {
  const numbered = source.replace(/"((?:[^"\\]|\\.)*)"(\s*:)?/gs, (whole, key, colon, at) =>
    colon ? `"${key} ${at}":` : whole,
  )
  const members = Object.entries([parseJson(numbered)].flat()[0] ?? {})
  return [/^pass(ed)? \d+$/i, /^score \d+$/i].some(
    (name) => new Set(members.flatMap(([key, value]) => (name.test(key) ? String(value).toLowerCase() : []))).size > 1,
  )
}

function verdictOf(reply: JsonObject, scale: JudgeScale | undefined): Reading {
  const field = (name: RegExp) => Object.entries(reply).find(([key]) => name.test(key))?.[1] ?? undefined
  const [low, high] = scale ?? [0, 1]
  const [pass, points, reason] = [/^pass(ed)?$/i, /^score$/i, /^(reason|reasoning|explanation)$/i].map(field)
  const word = pass === 1 || pass === 0 ? Boolean(pass) : WORDS[String(pass).trim().toLowerCase()]
  const score = typeof points === 'string' ? parseJson(points.replace(new RegExp(`/\\s*${high}$`), '')) : points
  const judgement = {
    pass: typeof word === 'boolean' ? word : undefined,
    score: typeof score === 'number' && score >= low && score <= high ? score : undefined,
    reason: typeof reason === 'string' ? reason : undefined,
  }
  if (pass !== undefined && judgement.pass === undefined) return { objection: 'its "pass" is neither true nor false' }
  const passDecides = low === 0 && high === 1 && judgement.pass !== undefined && (!scale || points === undefined)
  if (judgement.score !== undefined || passDecides) return judgement
  return { objection: scale ? `it has no "score" from ${low} to ${high}` : 'it has no "pass"' }
}

/** The judge's verdict, or what is wrong with its reply. Without a `scale` it was asked to pass or fail. */
export function readJudgement(text: string, scale: JudgeScale | undefined): Reading {
  function read({ start, end }: JsonSpan): Reading {
    if (GOES_ON.test(text.slice(end))) return { objection: 'its JSON is broken' }
    const source = text.slice(start, end)
    if (contradictsItself(source)) return { objection: 'it holds grades that differ' }
    const [reply, ...more] = [parseJson(source) ?? repaired(source)].flat()
    return isJsonObject(reply) && more.length === 0 ? verdictOf(reply, scale) : { objection: 'its JSON is broken' }
  }
  // A judge may quote the answer's JSON, before its verdict or after it.
  const graded = jsonSpans(text).filter(({ start, end }) => verdictsIn(text.slice(start, end)).length > 0)
  const apart = graded.filter(({ place }) => place !== 'sentence')
  const verdicts = (apart.length > 0 ? apart : graded).map(read)
  const grades = new Set(verdicts.flatMap((one) => ('objection' in one ? [] : `${one.pass} ${one.score}`)))
  if (grades.size > 1) return { objection: 'it holds grades that differ' }
  return verdicts.at(-1) ?? { objection: `it holds no JSON object with "${scale ? 'score' : 'pass'}"` }
}
