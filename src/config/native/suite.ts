import { offeredTools } from '../../checks/types/offered-tools.js'
import type { Case } from '../../core/case.js'
import { ConfigError } from '../../core/errors.js'
import type { Limit, Suite } from '../../core/suite.js'
import { didYouMean } from '../../text/suggest.js'
import { ONLY_STEP } from '../../variants/steps.js'
import { adoptInto, sharedFieldParts } from '../cases/shared-fields.js'
import { readingsAt } from '../sources/as-typed.js'
import { inside, type Locate } from '../sources/located.js'
import type { Document } from '../sources/yaml.js'
import { Templates } from '../templates/templates.js'
import { loadCases } from './cases.js'
import type { SuiteConfig } from './config-schema.js'
import type { ProjectContext, SuiteContext } from './context.js'
import { loadVariables } from './variables.js'
import { type LoadedVariants, loadVariants } from './variants/variants.js'

const HARNESS_KEYS = ['harness', 'trials', 'vary', 'policy', 'min-pass-rate', 'quarantine']

function refuseMixedKinds(config: SuiteConfig, locate: Locate): void {
  const given = Object.keys(config).filter((key) => key !== 'variants' || Object.keys(config.variants).length > 0)
  const stray = config.harness && given.find((key) => !HARNESS_KEYS.includes(key))
  if (stray) {
    const problem = `"${stray}" does not go with "harness", which has its own prompts, cases and checks.`
    throw new ConfigError(`${problem} Move it to another suite.`, locate(stray))
  }
  const missing = !config.harness && ['variants', 'cases'].find((key) => !given.includes(key))
  if (missing) throw new ConfigError(`"${missing}" is missing. Add it.`, locate(missing))
}

export async function loadSuite(
  name: string,
  config: SuiteConfig,
  document: Document,
  project: ProjectContext & Pick<SuiteContext, 'promptFunctions'>,
): Promise<Suite> {
  const { sources } = project
  const locate = inside(document.locate, 'suites', name)
  const { trials, vary, policy } = config
  refuseMixedKinds(config, locate)
  if (config.harness) {
    const heading = {
      name,
      trials,
      vary,
      policy,
      limits: limitsOf(config['min-pass-rate'], [], locate),
      location: locate(),
    }
    return (await import('./harness-suite.js')).loadHarnessSuite(heading, config, locate, project)
  }
  const written = readingsAt(document, 'suites', name)
  const vars = loadVariables(readingsAt(written, 'vars'), inside(locate, 'vars'), sources)
  const templates = new Templates({ sources, vars: vars.asTyped })
  const context: SuiteContext = { ...project, name, locate, written, vars, templates }

  const entries: LoadedVariants[] = []
  for (const [variantName, variant] of Object.entries(config.variants)) {
    entries.push(await loadVariants(variantName, variant, { settings: config, locate }, context))
  }
  const variants = entries.flatMap((entry) => entry.variants)
  const twin = variants.find((variant, index) => variants.findIndex((other) => other.name === variant.name) !== index)
  if (twin) throw new ConfigError(`two variants are named "${twin.name}". Rename one.`, twin.location)

  const offered = variants.flatMap(({ models }) => models.flatMap(offeredTools).map((tool) => tool.name))
  const demands = {
    reads: [...new Set(entries.flatMap(({ reads }) => reads ?? []))],
    readsAll: entries.some(({ reads }) => !reads),
    steps: Object.values(config.variants).flatMap(({ steps }) => steps?.map((step) => step.name) ?? ONLY_STEP),
    // Code and recordings may call any tool.
    tools: variants.every(({ models }) => models.length > 0) ? [...new Set(offered)] : undefined,
    blindToTools: Object.entries(config.variants).find(([, { target }]) => target?.capture === false)?.[0],
  }
  const cases = await loadCases(config, demands, context)
  for (const entry of entries) entry.rehearse?.(cases)
  return {
    name,
    variants,
    cases,
    trials,
    vary,
    policy,
    limits: limitsOf(config['min-pass-rate'], cases, locate),
    location: locate(),
    sharedParts: sharedFieldParts(cases),
    adopt: (...args) => adoptInto(cases, ...args),
  }
}

export function limitsOf(rates: SuiteConfig['min-pass-rate'], cases: Case[], locate: Locate): Limit[] {
  const { all, tags = {} } = typeof rates === 'object' ? rates : { all: rates }
  const limits: Limit[] = all === undefined ? [] : [{ minPassRate: all }]
  for (const [tag, minPassRate] of Object.entries(tags)) {
    const known = [...new Set(cases.flatMap((testCase) => testCase.tags))]
    limits.push({ tag, minPassRate })
    if (known.includes(tag)) continue
    const problem = `"min-pass-rate" names the tag "${tag}", which no case has.`
    const remedy = didYouMean(tag, known) || ' Tag a case, or remove the limit.'
    throw new ConfigError(problem + remedy, locate('min-pass-rate', 'tags', tag))
  }
  return limits
}
