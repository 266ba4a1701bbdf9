import pLimit from 'p-limit'
import type { Project } from '../../core/suite.js'
import { once } from '../../primitives/scheduling.js'
import { createMask } from '../../secrets/mask.js'
import type { Json } from '../../text/json.js'
import { type LoadOptions, projectSettings } from '../project.js'
import type { Locate } from '../sources/located.js'
import type { Sources } from '../sources/sources.js'
import type { Document } from '../sources/yaml.js'
import { readHooks } from './hooks.js'
import type { NamedPrompt } from './names.js'
import { ConfigNode } from './reading/config-node.js'
import { Diagnostics } from './reading/diagnostics.js'
import { environmentOf, readDotenv } from './reading/environment.js'
import type { Privilege, Reading } from './reading/reading.js'
import { withReferences } from './reading/references.js'
import { Renderer } from './reading/renderer.js'
import { asPromptfooRuns, USUAL_CONCURRENCY } from './reading/running.js'
import { readSettings } from './reading/settings.js'
import { readSuite } from './suite.js'

/** What loading a base needs to know of the head. */
const heads = new WeakMap<Project, { prompts: NamedPrompt[]; reading: Reading }>()

/** With its `$ref`s and its `defaultTest` filled in. */
export function openConfig({ value, locate }: Document, sources: Sources): ConfigNode {
  const written = new ConfigNode(value, locate, sources, 'the config')
  written.mapping()
  const config = withReferences(written)
  return config.with({ defaultTest: withReferences(config.get('defaultTest').opened()) })
}

/** `onPrivilege` is told of each before it is used, and may throw. */
export function startReading(
  config: ConfigNode,
  { env: outerEnv, code: runner, configPath, head, hide = createMask, warn }: LoadOptions,
  onPrivilege?: (what: Privilege, value: Json | undefined, locate: Locate) => void,
): Reading {
  const diagnostics = new Diagnostics()
  const dotenv = readDotenv(config, outerEnv)
  const env = environmentOf(config, { ...outerEnv, ...dotenv.variables }, diagnostics)
  const code = asPromptfooRuns(runner, dotenv.variables, env)
  const settings = readSettings(config, diagnostics)
  const ofHead = head && heads.get(head)?.reading
  const hasHooks = config.get('extensions').items().length > 0
  const keyVariables = new Set<string>()
  const reading: Reading = {
    config,
    settings,
    env,
    dotenv,
    mask: hide(dotenv.variables),
    inTurn: ofHead?.inTurn ?? pLimit(hasHooks ? (settings.concurrency ?? USUAL_CONCURRENCY) : Infinity),
    code,
    inputCode: code,
    diagnostics,
    keyVariables,
    dataFiles: new Set([configPath]),
    renderer: new Renderer({
      sources: config.get('prompts').sources,
      settingSources: config.sources,
      env,
      keyVariables,
      onVariable: (name, location) => onPrivilege?.(`a use of env.${name}`, name, () => location),
    }),
    privileged(what, entry, value = entry.value) {
      onPrivilege?.(what, value, entry.locate)
      return new ConfigNode(entry.value, entry.locate, config.sources, entry.name)
    },
    codeVersion: once(async () =>
      (await import('./reading/dependencies.js')).versionOfCode(config.sources.files, reading.dataFiles, reading),
    ),
    headCodeVersion: head && (() => ofHead?.codeVersion()),
  }
  reading.hooks = readHooks(reading, warn)
  return reading
}

export async function readProject(reading: Reading, { configPath, head }: LoadOptions): Promise<Project> {
  const { suite, prompts } = await readSuite(reading, head && heads.get(head)?.prompts)
  const project: Project = {
    ...projectSettings(reading.settings),
    configPath,
    suites: [suite],
    dotenv: reading.dotenv,
    warnings: reading.diagnostics.warnings(),
  }
  heads.set(project, { prompts, reading })
  return project
}

/** Reads a promptfoo config into our own model. `document` is that config, from `sources`. */
export function loadPromptfooProject(options: LoadOptions, document: Document, sources: Sources): Promise<Project> {
  return readProject(startReading(openConfig(document, sources), options), options)
}
