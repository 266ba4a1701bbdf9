import { posix } from 'node:path'
import type { CodeRunner } from '../core/code.js'
import type { Environment } from '../core/environment.js'
import type { Files } from '../core/files.js'
import { isJsonObject, type Json } from '../core/json.js'
import type { Project, Suite } from '../core/suite.js'
import { keyVariablesIn, parseConfig, readConfigFile } from './config.js'
import type { ProjectContext } from './context.js'
import { leakWarnings } from './leaks.js'
import { placeholderWarnings } from './placeholders.js'
import { Sources } from './sources.js'
import { loadSuite } from './suite.js'

export interface LoadOptions {
  files: Files
  /** Relative to the root. */
  configPath: string
  env: Environment
  code: CodeRunner
  /** For a fork's pull request: all but prompts and cases comes from this side's config, and `code` runs its files. */
  trusted?: Files
  /** When loading the base: lets unchanged prompt functions be taken from the head. */
  head?: Project
}

function isPromptfooConfig(path: string, config: Json): boolean {
  if (!isJsonObject(config) || 'suites' in config) return false
  return posix.basename(path).includes('promptfoo') || 'providers' in config || 'targets' in config
}

/** Rejects with a ConfigError. */
export async function loadProject(options: LoadOptions): Promise<Project> {
  const { files, configPath, env, code, head } = options
  const folder = posix.dirname(configPath)
  const sources = new Sources(files, folder, options.trusted !== undefined)
  const trusted = options.trusted ? new Sources(options.trusted, folder, true) : sources
  const document = readConfigFile(sources, configPath)
  if (isPromptfooConfig(configPath, document.value)) {
    return (await import('../promptfoo/load.js')).loadPromptfooProject(options, document, sources)
  }

  const proposed = parseConfig(document)
  const fork =
    options.trusted && (await import('./fork.js')).openFork({ proposed, document, configPath, sources, trusted })
  const config = fork?.config ?? proposed
  const promptFunctions = new Map(head?.promptFunctions)
  const context: ProjectContext = { sources, trusted, fork, env, code, promptFunctions }
  const suites: Suite[] = []
  for (const [name, suite] of Object.entries(config.suites))
    suites.push(await loadSuite(name, suite, document, context))

  const ownChecks = suites.flatMap(({ cases }) => cases.flatMap(({ fields }) => fields.checks ?? []))
  return {
    configPath,
    suites,
    maxCost: config['max-cost'],
    forkMaxCost: config['fork-max-cost'],
    concurrency: config.concurrency,
    acceptLabel: config['accept-label'],
    retentionDays: config['retention-days'],
    keyVariables: [...new Set(keyVariablesIn([config as Json, ownChecks]))],
    promptFunctions,
    unchecked: fork?.unchecked(),
    warnings: [
      ...(fork?.warnings() ?? []),
      ...(head ? [] : suites.flatMap((suite) => [...placeholderWarnings(suite), ...leakWarnings(suite)])),
    ],
  }
}
