import type { AsyncLocalStorage } from 'node:async_hooks'

/** A property of the global object, and of node:http, which a test runner's sandbox shares with the process. */
export const CASE_HOOKS = Symbol.for('promptgate')

/** Says which case is calling. capture/capture.ts describes it. */
export interface CaseHooks {
  calling: AsyncLocalStorage<string>
  running?: string
}
