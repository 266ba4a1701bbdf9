import { posix } from 'node:path'
import type { Files } from '../../core/files.js'
import { testRunnerIn } from '../../harness/runners.js'
import { isJsonObject, parseJson } from '../../text/json.js'

/** The evals that a project has already, and what a workflow needs in order to run them. */
export interface ExistingHarness {
  command: string
  /** Lines of YAML: the steps that install its packages. */
  steps: string[]
  secrets: string[]
  /** Nothing shows that it gives a result for each case. */
  mayLackResults: boolean
}

const ABOUT_EVALS = /(^|[^a-z])eval(s|uations?|uate)?([^a-z]|$)/i
const SCRIPT = /^((run[_-])?eval(s|uations?|uate)?|run|runner|main|__main__)\.(py|[mc]?[jt]s)$/
const MOST_SOURCES = 2000
const CLIENTS: [string, RegExp][] = [
  ['OPENAI_API_KEY', /(import|from|require\()\s*['"]?(openai|langchain_openai|@ai-sdk\/openai|@langchain\/openai)\b/],
  [
    'ANTHROPIC_API_KEY',
    /(import|from|require\()\s*['"]?(anthropic|langchain_anthropic|@anthropic-ai|@ai-sdk\/anthropic)\b/,
  ],
  ['GEMINI_API_KEY', /import genai|google\.genai|@google\/genai/],
]

const textOf = (files: Files, path: string) => files.read(path)?.toString() ?? ''

function packageScripts(files: Files): [name: string, command: string][] {
  const manifest = parseJson(textOf(files, 'package.json'))
  const scripts = isJsonObject(manifest) && isJsonObject(manifest.scripts) ? manifest.scripts : {}
  return Object.entries(scripts).map(([name, command]) => [name, String(command)])
}

/** `python -m` finds the project's packages, and a path finds the modules beside the script. */
function pythonCommand(script: string, files: Files): string {
  const imported = textOf(files, script).matchAll(/^\s*(?:from|import) (\w+)/gm)
  const isBeside = ([, name]: string[]) => files.read(posix.join(posix.dirname(script), `${name}.py`)) !== undefined
  if (script.includes('/') && [...imported].some(isBeside)) return `python ${script}`
  return `python -m ${script.replace(/(\/__main__)?\.py$/, '').replaceAll('/', '.')}`
}

/** The likeliest first: a package's script, a folder of tests, a script file. */
function commandIn(files: Files, sources: string[]): string | undefined {
  const [named] = packageScripts(files)
    .filter(
      ([name, command]) => /^[\w:.-]+$/.test(name) && ABOUT_EVALS.test(name) && !/promptfoo|promptgate/.test(command),
    )
    .sort(([a], [b]) => a.length - b.length)
  if (named) return `npm run ${named[0]}`

  const paths = sources
    .filter((path) => ABOUT_EVALS.test(path) && /^[\w./-]+$/.test(path))
    .sort((a, b) => a.split('/').length - b.split('/').length)
  const isPytest = (path: string) =>
    /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path) && /\bdef test/.test(textOf(files, path))
  const inFolder = paths.find((path) => isPytest(path) && ABOUT_EVALS.test(posix.dirname(path)))
  if (inFolder) return `python -m pytest ${posix.dirname(inFolder)}`

  const script = paths.find((path) => SCRIPT.test(posix.basename(path)))
  if (script?.endsWith('.py')) return pythonCommand(script, files)
  if (script) return `${script.endsWith('ts') ? 'npx tsx' : 'node'} ${script}`

  const test = paths.find(isPytest)
  if (test) return `python -m pytest ${test}`
  const runner = packageScripts(files)
    .map(([, command]) => testRunnerIn(command))
    .find(Boolean)
  const spec = runner && paths.find((path) => /\.(test|spec)\.[mc]?[jt]sx?$/.test(path))
  return spec && `npx ${runner} ${ABOUT_EVALS.test(posix.dirname(spec)) ? posix.dirname(spec) : spec}`
}

function installSteps(command: string, files: Files, folder: string): string[] {
  const has = (path: string) => files.read(path) !== undefined
  const run = (line: string) => [
    `- run: ${line}`,
    ...(folder ? [`  working-directory: ${JSON.stringify(folder)}`] : []),
  ]
  if (!/\b(python[\d.]*|pytest|uv)\b/.test(command)) {
    if (!has('package.json')) return []
    const manager = has('pnpm-lock.yaml') ? 'pnpm' : has('yarn.lock') ? 'yarn' : undefined
    const install = manager
      ? `corepack enable && ${manager} install`
      : has('package-lock.json')
        ? 'npm ci'
        : 'npm install'
    return ['- uses: actions/setup-node@v6', '  with:', '    node-version: 24', ...run(install)]
  }
  const named = command.match(/(?<= )\w[\w-]*/g) ?? []
  const lists = [...new Set(['', 'evals', ...named])]
    .flatMap((name) => ['requirements.txt', 'requirements-dev.txt'].map((list) => posix.join(name, list)))
    .filter(has)
  // Many a pyproject.toml only configures tools.
  const isPackage = has('setup.py') || /^\[(project|tool\.poetry)\]/m.test(textOf(files, 'pyproject.toml'))
  const packages = [
    ...lists.map((path) => `-r ${path}`),
    ...(lists.length === 0 && isPackage ? ['-e .'] : []),
    ...(command.includes('pytest') ? ['pytest'] : []),
  ]
  const install = command.startsWith('uv ') ? ['uv'] : packages
  const version = /^3\.\d+/.exec(textOf(files, '.python-version'))?.[0] ?? '3.13'
  const python = ['- uses: actions/setup-python@v6', '  with:', `    python-version: "${version}"`]
  return [...python, ...(install.length > 0 ? run(`pip install ${install.join(' ')}`) : [])]
}

/** Read from the project's text, so that none of its code runs. `files` are those of `folder`. */
export async function existingHarness(
  files: Files,
  folder: string,
  given?: string,
): Promise<ExistingHarness | undefined> {
  const sources = await files.glob(['**/*.{py,js,mjs,cjs,ts,mts,tsx}', '!.github/**'])
  const found = commandIn(files, sources)
  const command = given ?? (found?.startsWith('python') && files.read('uv.lock') ? `uv run ${found}` : found)
  if (!command) return undefined

  const texts = sources.slice(0, MOST_SOURCES).map((path) => textOf(files, path))
  const named = texts.flatMap(
    (text) => text.match(/(?<=env(iron)?(\.get)?[.[(]\s*['"]?)[A-Z][A-Z\d_]*_API_KEY\b/g) ?? [],
  )
  const implied = CLIENTS.filter(([, client]) => texts.some((text) => client.test(text))).map(([variable]) => variable)
  const whole = packageScripts(files).find(([name]) => command === `npm run ${name}`)?.[1] ?? command
  return {
    command,
    steps: installSteps(command, files, folder),
    secrets: [...new Set([...implied, ...named])].sort(),
    mayLackResults: !testRunnerIn(whole) && ![whole, ...texts].some((text) => text.includes('PROMPTGATE_RESULTS')),
  }
}
