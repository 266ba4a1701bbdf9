import type { Json } from '../text/json.js'

/** What one run of a harness says about one case. */
export interface CaseResult {
  id: string
  status: 'passed' | 'failed' | 'error' | 'skipped'
  /** From 0 to 1. */
  score?: number
  input?: Json
  output?: string
  reason?: string
  /** Every text in its row, by which its model calls may be recognised. */
  texts?: string[]
}

/** Throws a ConfigError that names the place in `file`. */
export type ReadResults = (bytes: Buffer, file: string) => Promise<CaseResult[]>

export const isScored = ({ status }: CaseResult): boolean => status === 'passed' || status === 'failed'
export const wasRun = ({ status }: CaseResult): boolean => status !== 'skipped'
