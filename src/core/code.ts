import type { Json } from './json.js'

/** A piece of the user's code. Paths are relative to the root of their `Files`. */
export type Code =
  /** A JS or TS file; `export` defaults to the default export. */
  | { kind: 'module'; path: string; export?: string }
  | { kind: 'python'; path: string; function: string }
  /** An expression or a function body, which sees the call's arguments under the names in `parameters`. */
  | { kind: 'inline'; language: 'javascript' | 'python'; source: string; parameters: string[] }
  /** A shell command: the first argument arrives as JSON on its standard input, and its standard output is the result. */
  | { kind: 'command'; command: string }

export interface CodeOptions {
  /** The working directory, relative to the root: the config's folder. */
  folder: string
  timeoutMs: number
  /** A shell command that prepares a temporary checkout. It runs once, and never in the work tree. */
  setup?: string
}

/** Runs code from one side's files. It starts nothing until the first call. */
export interface CodeRunner {
  /** Rejects with a CallError: `unavailable` when the code cannot start, `transient` when this call throws, crashes or hangs. */
  call(code: Code, args: Json[], options: CodeOptions): Promise<Json>
  close(): Promise<void>
}
