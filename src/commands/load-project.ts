import { posix } from 'node:path'
import { isJsonObject, type Json } from '../core/json.js'
import type { Project } from '../core/suite.js'
import { readConfigFile } from '../suite/config.js'
import { type LoadOptions, loadOwnProject } from '../suite/load.js'
import { Sources } from '../suite/sources.js'

function isPromptfooConfig(path: string, config: Json): boolean {
  if (!isJsonObject(config) || 'suites' in config) return false
  return posix.basename(path).includes('promptfoo') || 'providers' in config || 'targets' in config
}

/** Picks the reader by the config's name and content. Rejects with a ConfigError. */
export async function loadProject(options: LoadOptions): Promise<Project> {
  const { files, configPath, trusted } = options
  const sources = new Sources(files, posix.dirname(configPath), trusted !== undefined)
  const document = readConfigFile(sources, configPath)
  const read = isPromptfooConfig(configPath, document.value)
    ? (await import('../promptfoo/load.js')).loadPromptfooProject
    : loadOwnProject
  return read(options, document, sources)
}
