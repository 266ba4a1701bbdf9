import { CallError } from '../core/errors.js'
import type { Request } from '../core/request.js'
import type { Memory } from '../core/suite.js'
import { parseJson } from '../text/json.js'
import type { AnsweredCase } from './answered-case.js'
import type { Harness } from './process-run.js'

/** A harness's results, as answers to its files: those of a whole run, or with `id` those of one case. */
export function storedResults({ runner, version }: Harness, memory: Memory, slot: string, id?: string) {
  const answer = () => Promise.reject(new CallError('withheld', 'These results are only stored, and never asked for.'))
  const request: Request = { kind: 'target', target: { label: runner.label, version, answer }, input: id ?? null }
  return {
    async recall(): Promise<AnsweredCase[] | undefined> {
      const stored = await memory.recall(request, slot)
      return stored && (parseJson(stored.text) as unknown as AnsweredCase[] | undefined)
    },
    /** An error is never stored, and results without it would lack a case. */
    keep(cases: AnsweredCase[]): void {
      if (cases.some(({ result, failure }) => failure || result.status === 'error')) return
      const text = JSON.stringify(cases.map((answered) => ({ ...answered, events: undefined })))
      memory.keep(request, slot, { text, stop: 'end', latencyMs: 0, at: Date.now() })
    },
  }
}
