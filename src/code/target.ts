import { z } from 'zod'
import type { Code, CodeOptions, CodeRunner } from '../core/code.js'
import { ConfigError } from '../core/errors.js'
import type { Files } from '../core/files.js'
import { digest } from '../core/fingerprint.js'
import type { Target } from '../core/request.js'
import { canonicalJson, type Json } from '../text/json.js'
import { codeShape, fromRoot, labelOf, pathsNamedBy, resolveCode } from './code-config.js'
import { commandResult, readResult } from './target-result.js'
import { createWatcher } from './tracing/watcher.js'

const pattern = z.string().min(1)

export const targetSchema = z.strictObject({
  ...codeShape,
  'depends-on': z
    .union([pattern, z.array(pattern).min(1)], {
      error: 'List the files that can change an answer, such as "depends-on: [app/**]".',
    })
    .describe('Answers are reused until one of these files changes.'),
  concurrency: z.int().min(1).max(256).optional().describe('The most calls at once.'),
})

export async function loadTarget(
  config: z.infer<typeof targetSchema>,
  context: { folder: string; files: Files; code: CodeRunner },
): Promise<Target> {
  const { folder, files } = context
  const { concurrency } = config
  const threads = concurrency !== 1
  const { code, options } = resolveCode(config, folder, files, 'answer')
  const dependsOn = [config['depends-on']].flat()
  const dependencies = await dependencyVersion(code, dependsOn, folder, files)
  const version = digest(canonicalJson([dependencies, config.setup]))
  return codeTarget({ code, version, files, folder, dependsOn }, async (input, watching) => {
    const result = await context.code.call(code, [input], {
      ...options,
      concurrency,
      threads,
      group: version,
      ...watching,
    })
    return code.kind === 'command' ? commandResult(String(result)) : result
  })
}

interface TargetCode {
  code: Code
  version: string
  files: Files
  folder: string
  /** Undefined when any file can change an answer. */
  dependsOn?: string[]
}

/** A target that runs this side's files. `call` passes `watching` on to a CodeRunner, along with a `group`. */
export function codeTarget(
  { code, version, files, folder, dependsOn }: TargetCode,
  call: (input: Json, watching: Partial<CodeOptions>) => Promise<Json>,
): Target {
  const listed = dependsOn?.map((entry) => entry.replace(/^(!?)(.*)/s, (_, not, path) => not + fromRoot(folder, path)))
  const { watch, ranOwnCode } = createWatcher(files, [...(listed ?? ['.']), ...('path' in code ? [code.path] : [])])
  const target = createTarget(labelOf(code), version, (input, onTime) => call(input, { onTime, watch, forgets: true }))
  return { ...target, answer: async (input) => ({ ...(await target.answer(input)), ranOwnCode: ranOwnCode() }) }
}

/** A hash of which code this is, of its own files and of its `depends-on` files. */
export async function dependencyVersion(
  code: Code,
  dependsOn: string[],
  folder: string,
  files: Files,
): Promise<string> {
  const wanted = dependsOn.filter((entry) => !entry.startsWith('!'))
  const unwanted = dependsOn
    .filter((entry) => entry.startsWith('!'))
    .map((entry) => `!${fromRoot(folder, entry.slice(1))}`)
  if (wanted.length === 0 && unwanted.length > 0) {
    throw new ConfigError('"depends-on" only leaves files out. Add a pattern for the files that can change an answer.')
  }
  const matches = await Promise.all(wanted.map((entry) => files.glob([fromRoot(folder, entry), ...unwanted])))
  const unmatched = wanted.find((_, index) => matches[index]?.length === 0)
  if (unmatched !== undefined) {
    throw new ConfigError(
      `"depends-on" has "${unmatched}", which matches no file. Patterns are relative to the config file, and leave out what git ignores.`,
    )
  }
  const paths = new Set([...matches.flat(), ...(await ownFiles(code, folder, files))])
  return digest(canonicalJson([code, folder, await files.hash([...paths].sort())]))
}

/** The file that is called, or those that a command names. What git ignores is left out, as no commit has it. */
async function ownFiles(code: Code, folder: string, files: Files): Promise<string[]> {
  if ('path' in code && code.path.startsWith('../')) return [code.path]
  const named = pathsNamedBy(code, folder)
  if (named.length === 0) return []
  // A plain path would match an ignored file too, so each is made a glob.
  const found = await files.glob(named.map((path) => `${path.replace(/[^\w/.-]/g, '?')}*`))
  return found.filter((path) => named.includes(path))
}

/** `call` may pass `onTime` on to a CodeRunner, so that the answer's latency leaves out the wait for a worker. */
export function createTarget(
  label: string,
  version: string,
  call: (input: Json, onTime: (ms: number) => void) => Promise<Json>,
): Target {
  return {
    label,
    version,
    async answer(input) {
      const started = performance.now()
      let runningTime: number | undefined
      const result = await call(input, (ms) => {
        runningTime = ms
      })
      const latencyMs = Math.round(runningTime ?? performance.now() - started)
      return { ...readResult(result, label), stop: 'end', latencyMs, at: Date.now() }
    },
  }
}
