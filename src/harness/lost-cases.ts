import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Files } from '../core/files.js'
import { canonicalJson, textsIn } from '../text/json.js'
import { type CaseResult, isScored, wasRun } from './case-result.js'
import type { Harness } from './harness.js'

export interface SideResults {
  harness: Harness
  results: CaseResult[]
}

const DATA_OR_CODE =
  '**/*.{json,jsonl,ndjson,yaml,yml,toml,csv,tsv,txt,md,xml,py,js,mjs,cjs,ts,mts,tsx,sh,rb,go,java,kt,rs,cs,php}'

/** The names and contents of the files that the change touched. A report that the run wrote lacks what the run lacks. */
async function differences(base: Files, { files: head, loadedAt }: Harness): Promise<[base: string, head: string]> {
  const root = head.commit === undefined && (await head.directory())
  const isReport = (path: string) =>
    root && (statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0) > loadedAt
  const listed = await Promise.all([base, head].map((files) => files.glob([DATA_OR_CODE])))
  const paths = [...new Set(listed.flat())].filter((path) => !isReport(path))
  base.preload(paths)
  const pairs = paths.flatMap((path) => {
    const [before, after] = [base, head].map((files) => files.read(path)?.toString().concat(`\n${path}`) ?? '')
    return before === after ? [] : [{ before, after }]
  })
  return [pairs.map(({ before }) => before).join('\n'), pairs.map(({ after }) => after).join('\n')]
}

/** The ways in which a file may name a case. An input counts by its longest stretch that no format escapes. */
function namesOf({ id, input }: CaseResult): string[] {
  const longest = (text: string) => text.match(/\w[\w ,.?!-]{6,80}\w/g)?.sort((a, b) => b.length - a.length)[0] ?? text
  return [id, ...id.split(/::| \/ |[[\]]/), ...textsIn(input).map(longest)].filter(Boolean)
}

function mentions(text: string, name: string): number {
  return text.split(new RegExp(`(?<!\\w)${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(?!\\w)`)).length
}

/**
 * The base's cases that the head's results lack: those that are shown to be `gone`, and the others. A run that stops
 * early loses cases as well, so a script's case is gone only if the change took its id or its input out of a file.
 */
export async function lostCases(
  base: SideResults,
  head: SideResults,
): Promise<{ gone: CaseResult[]; unexplained: CaseResult[] }> {
  const ids = new Set(head.results.map(({ id }) => id))
  // A case keeps its input when its id is its place in a list.
  const inputs = new Set(head.results.flatMap(({ input }) => (input == null ? [] : [canonicalJson(input)])))
  const lost = base.results.filter((result) => wasRun(result) && !ids.has(result.id))
  const notRun = head.results
    .filter((result) => !isScored(result))
    .map(({ id }) => id.replace(/\[NOTSET\]$|\[\w+0\]$/, ''))
  const isHidden = ({ id }: CaseResult) =>
    notRun.some((outer) => id.startsWith(outer) && /^(::|\/|\[)/.test(id.slice(outer.length)))

  let isGone = (result: CaseResult) => !isHidden(result)
  if (lost.length > 0 && !head.harness.runner.listsAllCases) {
    const [before, after] = await differences(base.harness.files, head.harness)
    const living = new Set(head.results.flatMap(namesOf))
    const isDeleted = (result: CaseResult) =>
      namesOf(result).some((name) => !living.has(name) && mentions(after, name) < mentions(before, name))
    const isSoleInput = new Set(base.results.map(({ input }) => canonicalJson(input))).size === base.results.length
    const livesOn = ({ input }: CaseResult) => isSoleInput && inputs.has(canonicalJson(input))
    isGone = (result) => !isHidden(result) && (livesOn(result) || isDeleted(result))
  }
  const gone = new Set(lost.filter(isGone))
  return { gone: [...gone], unexplained: lost.filter((result) => !gone.has(result)) }
}
