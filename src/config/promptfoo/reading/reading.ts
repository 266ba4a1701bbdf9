import type { LimitFunction } from 'p-limit'
import type { CodeRunner } from '../../../core/code.js'
import type { Environment } from '../../../core/environment.js'
import type { Project } from '../../../core/suite.js'
import type { Mask } from '../../../secrets/mask.js'
import type { Json, JsonObject } from '../../../text/json.js'
import type { ConfigNode } from './config-node.js'
import type { Diagnostics } from './diagnostics.js'
import type { Renderer } from './renderer.js'
import type { Settings } from './settings.js'

/** What a prompt or a test can hold that is more than text. */
export type Privilege =
  | 'code'
  | 'a transform'
  | 'a prompt function'
  | 'a test generator'
  | 'a provider'
  | 'a judge'
  | "a provider's settings"
  | "a prompt's config"
  | 'an address from a test'
  | `a use of env.${string}`

export type HookEvent = 'beforeAll' | 'beforeEach' | 'afterEach' | 'afterAll'

/** A config's `extensions`. */
export interface Hooks {
  /** A hash of their files. */
  version: string
  /** Calls them in order. Gives the context as they left it, or rejects with a CallError. */
  run(event: HookEvent, context: JsonObject): Promise<JsonObject>
  /** Never rejects: as in promptfoo, a failure does not touch the result. */
  runAfter(event: HookEvent, context: JsonObject): Promise<unknown>
}

/** What the parts of one load share. */
export interface Reading {
  config: ConfigNode
  settings: Settings
  /** With the `.env` files, and the config's own `env`. */
  env: Environment
  dotenv: Project['dotenv']
  /** For a text that is about to be cut, after which no mask would know a secret in it. */
  mask: Mask
  hooks?: Hooks
  /** Runs the `afterAll` hooks now, and not at the end of the session. */
  afterAll?(): Promise<unknown>
  /** Limits the calls of code and `http` providers. Both sides share it, as they may share a database. */
  inTurn: LimitFunction
  /** Runs providers, transforms of outputs and assertions. */
  code: CodeRunner
  /** Runs what makes prompts, tests and variables. */
  inputCode: CodeRunner
  diagnostics: Diagnostics
  renderer: Renderer
  /** The variables that hold credentials. */
  keyVariables: Set<string>
  /** Files of tests and prompt templates. Requests hold their content, so code need not depend on them. */
  dataFiles: Set<string>
  /**
   * Whatever runs code or says where a call goes must pass through this. It gives the entry to go on with, whose files
   * are those of the config's settings. `value` identifies it, where the entry's own does not.
   */
  privileged(what: Privilege, entry: ConfigNode, value?: Json): ConfigNode
  /** A hash of the files that a provider's code may read. Call it once the tests and prompts are read. */
  codeVersion(): Promise<string>
  /** When loading the base. Undefined for a head in our own format. */
  headCodeVersion?(): Promise<string> | undefined
}
