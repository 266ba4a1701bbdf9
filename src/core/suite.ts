import type { Check, Extract } from './check.js'
import type { Location } from './errors.js'
import type { JsonObject } from './json.js'
import type { Model } from './model.js'
import type { Message, Request } from './request.js'

export interface Case {
  /** Unique in its suite: the user's `id`, else made from `input`. Never from the case's position. */
  id: string
  hasOwnId: boolean
  /** Every field. */
  fields: JsonObject
  /** What templates see, where that differs from `fields`: a number written `1.10` is that text. */
  asTyped?: JsonObject
  /** The fields that the suite's prompts read; for code, all but `id`, `expected`, `checks`, `tags` and `holdout`. */
  input: JsonObject
  /** All that score it, in order: the suite's, its own, then `expected`. Never empty. */
  checks: Check[]
  /** Applied after the variant's own. */
  extract?: Extract
  /** When set, the case passes at this weighted score. Otherwise every check must pass. */
  passMark?: number
  tags: string[]
  holdout: boolean
  /** The reason why it does not gate. */
  quarantine?: string
  location: Location
}

export interface Step {
  name: string
  /** Undefined for a target or a recording. */
  model?: Model
  /**
   * `earlier` holds the outputs of the steps before, by name. Gives the same request for the same arguments.
   * Throws a ConfigError for a template that cannot be rendered, and a CallError when the user's code fails.
   */
  request(testCase: Case, earlier: Record<string, string>): Request | Promise<Request>
  extract?: Extract
}

/** One text that makes up a prompt, unrendered: a template, an include, shared variables, a function's source. */
export interface PromptPart {
  /** Pairs it with the other side's: `system`, `rate.user`, `prompts/shared.md`. */
  label: string
  text: string
  location: Location
}

export interface Variant {
  /** `prompt`, or `prompt@model` under a list of models. */
  name: string
  prompt: string
  kind: 'model' | 'target' | 'recorded'
  /** One, unless it is a chain. The last step's output is scored. */
  steps: Step[]
  parts: PromptPart[]
  /** A hash of the file of recorded answers. */
  recording?: string
  /** When set, only the cases that it accepts are run on this variant. */
  appliesTo?(testCase: Case): boolean
  location: Location
}

export type Policy = 'any' | 'net' | 'report'

export interface Limit {
  /** Undefined for the whole suite. */
  tag?: string
  /** From 0 to 1. */
  minPassRate: number
}

export interface Suite {
  name: string
  variants: Variant[]
  cases: Case[]
  trials: number
  policy: Policy
  limits: Limit[]
  location: Location
}

/** The user's code that makes a case's messages. It runs once for each input. */
export type PromptFunction = (input: JsonObject) => Promise<Message[]>

export interface Project {
  /** Relative to the root of its `Files`. */
  configPath: string
  suites: Suite[]
  /** Dollars a run. */
  maxCost?: number
  /** Dollars for a maintainer-started run of a fork's pull request. */
  forkMaxCost: number
  /** Calls at once for each endpoint. Undefined lets the pacing find it. */
  concurrency?: number
  acceptLabel: string
  retentionDays: number
  /** Every `api-key-env` that the config names. */
  keyVariables: string[]
  /** Those that list what they depend on, by a hash of it, so that the base side can use the head's. */
  promptFunctions?: Map<string, PromptFunction>
  /** Why these suites are not quite the ones that were asked for, so that they cannot pass. */
  unchecked?: string
  /** Plain text; none of it changes a result. */
  warnings: string[]
}
