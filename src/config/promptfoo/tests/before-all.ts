import { once } from '../../../primitives/scheduling.js'
import type { JsonObject } from '../../../text/json.js'
import { isSame, revised, revisedList } from '../hooks.js'
import type { NamedPrompt } from '../names.js'
import type { Provider } from '../providers/provider.js'
import type { ConfigNode } from '../reading/config-node.js'
import { unsupported } from '../reading/diagnostics.js'
import type { Hooks, Reading } from '../reading/reading.js'
import { whileLoading } from '../reading/user-code.js'

/** The tests and `defaultTest` as the `beforeAll` hooks leave them. `afterAll` is due from here on. */
export async function beforeAll(
  hooks: Hooks,
  { tests, prompts, providers }: { tests: ConfigNode[]; prompts: NamedPrompt[]; providers: Provider[] },
  reading: Reading,
): Promise<{ tests: ConfigNode[]; usual: ConfigNode }> {
  const { config } = reading
  const [entry, usual] = [config.get('extensions'), config.get('defaultTest')]
  const before = {
    description: config.get('description').value ?? null,
    prompts: prompts.map(({ text, labels }) => ({ raw: text, label: labels[0] ?? text })),
    providers: providers.map(({ entry }) => entry.mapping()),
    // The empty test that stands in for none is not the hook's to see.
    tests:
      config.get('tests').items().length > 0 || config.get('scenarios').isGiven
        ? tests.map((test) => test.mapping())
        : [],
    defaultTest: { vars: {}, assert: [], options: {}, metadata: {}, ...usual.mapping() },
  } satisfies JsonObject
  reading.afterAll = once(() =>
    hooks.runAfter('afterAll', { suite: before, config: config.mapping(), prompts: before.prompts, results: [] }),
  )
  reading.code.beforeClose(reading.afterAll)

  const after = entry.holding((await whileLoading(hooks.run('beforeAll', { suite: before }), entry)).suite)
  const fixed: JsonObject = { prompts: before.prompts, providers: before.providers, scenarios: [], nunjucksFilters: {} }
  for (const [key, value] of Object.entries(fixed)) {
    if (!isSame(after.get(key).value ?? value, value))
      throw unsupported(entry, `A hook that changes "${key}"`, 'Write them in the config, or use a prompt function.')
  }
  const changed = revisedList(tests, after.get('tests').value, config.get('tests').or(entry))
  return {
    tests: isSame(after.get('tests').value, before.tests) ? tests : changed,
    usual: revised(usual, before.defaultTest, after.get('defaultTest').value),
  }
}
