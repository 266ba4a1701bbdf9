import type { CodeRunner } from '../core/code.js'
import type { RunnerOptions } from './dispatch.js'

/** Most runs call no code, so all that runs it is loaded with the first call. */
export function createCodeRunner(options: RunnerOptions): CodeRunner {
  let started: Promise<CodeRunner> | undefined
  return {
    async call(code, args, codeOptions) {
      started ??= import('./dispatch.js').then(({ createDispatcher }) => createDispatcher(options))
      return (await started).call(code, args, codeOptions)
    },
    close: async () => (await started)?.close(),
  }
}
