import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join, posix, relative, sep } from 'node:path'
import { localBase } from '../baseline/base-commit.js'
import { openRepository } from '../baseline/repository.js'
import { findRoot } from '../baseline/root.js'
import type { Environment } from '../core/environment.js'
import { ConfigError } from '../core/errors.js'
import { modelSchema, resolveModel } from '../providers/model-config.js'
import { findConfig } from '../suite/find-config.js'
import { starterFiles } from './starter.js'

interface InitOptions {
  cwd: string
  env: Environment
  model: string
  /** Undefined copies the Action into the repository. */
  uses?: string
}

const VENDORED = '.github/actions/promptgate'
const SCHEMA = '.github/promptgate.schema.json'

async function defaultBranch(root: string, env: Environment): Promise<string> {
  const repository = await openRepository(root, { env })
  if (!repository) return 'main'
  // A repository with no commit has no default branch yet.
  const base = await localBase(repository).catch(() => undefined)
  await repository.close()
  return base?.branch ?? 'main'
}

function workflowFor(settings: { uses: string; branch: string; folder: string; keyVariable?: string }): string {
  const { uses, branch, folder, keyVariable } = settings
  const step = [
    `      - uses: ${uses}`,
    ...(folder ? ['        with:', `          working-directory: ${JSON.stringify(folder)}`] : []),
    ...(keyVariable ? ['        env:', `          ${keyVariable}: \${{ secrets.${keyVariable} }}`] : []),
  ]
  const example = readFileSync(new URL('../../examples/support-triage/workflow.yml', import.meta.url), 'utf8')
  const upToOurStep = example.slice(example.indexOf('name:'), example.indexOf('      # Replace OWNER'))
  return `${upToOurStep.replace('[main,', () => `[${JSON.stringify(branch)},`)}${step.join('\n')}\n`
}

function vendorAction(folder: string): void {
  // The process was started as one of the bundle's launchers.
  const bundle = dirname(realpathSync(process.argv[1] ?? ''))
  cpSync(bundle, join(folder, 'dist'), { recursive: true })
  writeFileSync(join(folder, 'action.yml'), readFileSync(new URL('../../action.yml', import.meta.url)))
  // Many repositories ignore every dist/, and the Action cannot start without this one.
  writeFileSync(join(folder, '.gitignore'), '!dist/\n!dist/**\n')
  writeFileSync(join(folder, '.gitattributes'), 'dist/** -text -diff linguist-vendored\n')
}

/** Never overwrites a file. With a config already there, it adds only the workflow. */
export async function init(options: InitOptions): Promise<{ written: string[]; kept: string[]; keyVariable?: string }> {
  const { env, model, uses } = options
  const parsed = modelSchema.safeParse(model)
  if (!parsed.success) throw new ConfigError(`--model: ${parsed.error.issues[0]?.message}`)
  const keyVariable = resolveModel(parsed.data, {}).apiKeyEnv
  if (uses !== undefined && !/^[\w./@:-]+$/.test(uses)) throw new ConfigError('--uses: write it as owner/repo@ref.')

  const cwd = realpathSync(options.cwd)
  const root = findRoot(cwd) ?? cwd
  const folder = relative(root, cwd).split(sep).join('/')
  const config = findConfig(cwd)
  const result = { written: [] as string[], kept: config ? [relative(cwd, config)] : [], keyVariable }
  const add = (path: string, write: (absolute: string) => void) => {
    const absolute = join(root, path)
    const exists = existsSync(absolute)
    result[exists ? 'kept' : 'written'].push(relative(cwd, absolute))
    if (exists) return
    mkdirSync(dirname(absolute), { recursive: true })
    write(absolute)
  }

  const workflow = workflowFor({
    uses: uses ?? `./${VENDORED}`,
    branch: await defaultBranch(root, env),
    folder,
    keyVariable,
  })
  if (!config) {
    for (const [path, text] of Object.entries(starterFiles(model, posix.relative(`/${folder}`, `/${SCHEMA}`)))) {
      add(posix.join(folder, path), (absolute) => writeFileSync(absolute, text))
    }
    add(SCHEMA, (absolute) =>
      writeFileSync(absolute, readFileSync(new URL('../../promptgate.schema.json', import.meta.url))),
    )
  }
  add(`.github/workflows/${['promptgate', ...folder.split('/').filter(Boolean)].join('-')}.yml`, (absolute) =>
    writeFileSync(absolute, workflow),
  )
  if (uses === undefined) add(VENDORED, vendorAction)
  return result
}
