import { realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { CodeOptions } from '../core/code.js'
import type { Environment } from '../core/environment.js'
import { messageOf } from '../core/errors.js'
import type { RunnerOptions } from './dispatch.js'
import { CodeFailure } from './failure.js'
import { findPython } from './find-python.js'
import type { Processes } from './processes.js'

/** Where one side's code runs, ready for use. */
export interface Site {
  id: string
  root: string
  cwd: string
  env: Environment
  /** Throws a CodeFailure when there is no Python. */
  python(): string
  commandEnvironment(): Promise<Environment>
  /** Turns the absolute paths in a command into this side's. */
  localise(command: string): string
  /** On the base side: whether only the head has this path, as with build output. */
  onlyOnHead?(path: string): boolean
}

/** The Action's inputs, its token among them, and the runner's own tokens. A `run:` step sees none of them either. */
const WITHHELD = /^(INPUT_|ACTIONS_(RUNTIME|RESULTS|CACHE)_|PROMPTGATE_(HEAD|BASE)_FOLDER$)/

export function createSites(runner: RunnerOptions, processes: Processes): (options: CodeOptions) => Promise<Site> {
  const { files } = runner
  const passed = Object.entries(runner.env).filter(([name]) => !WITHHELD.test(name))
  const env = { PYTHONUTF8: '1', ...Object.fromEntries(passed), PYTHONDONTWRITEBYTECODE: '1' }
  const sites = new Map<string, Promise<Site>>()
  let checkout: Promise<(site: Site, setup?: string) => Promise<Site>> | undefined

  async function prepare(id: string, { folder, setup }: CodeOptions): Promise<Site> {
    const root = realpathSync(await files.directory())
    const cwd = resolve(root, folder)
    const site: Site = {
      id,
      root,
      cwd,
      env: { ...env, PWD: cwd },
      python: () => findPython(env),
      commandEnvironment: async () => site.env,
      localise: (command) => command,
    }
    if (files.commit === undefined) return site
    checkout ??= import('./checkout.js').then(({ openCheckout }) => openCheckout(root, runner.headFolder, processes))
    return (await checkout)(site, setup)
  }

  return (options) => {
    const id = JSON.stringify([options.folder, files.commit && options.setup])
    const site =
      sites.get(id) ??
      prepare(id, options).catch((error: unknown) => {
        // Not `unavailable`: trouble with git or the disk says nothing about the code, and must not excuse the base.
        throw error instanceof CodeFailure
          ? error
          : new CodeFailure('transient', `has no checkout: ${messageOf(error)}`)
      })
    sites.set(id, site)
    return site
  }
}
