import { realpathSync } from 'node:fs'
import { delimiter, dirname, join, posix } from 'node:path'
import { findPython } from '../code/processes/find-python.js'
import type { Environment } from '../core/environment.js'
import { ConfigError } from '../core/errors.js'
import type { Files } from '../core/files.js'
import { isJsonObject, parseJson } from '../text/json.js'
import type { HarnessSettings } from './settings.js'

const TEST_RUNNERS = ['pytest', 'vitest', 'jest'] as const
type TestRunner = (typeof TEST_RUNNERS)[number]

/** Past this, a list of names may not fit on a command line. */
const MOST_NAMES = 100

/** With it, a known failure would hide all that follows it on both sides. vitest refuses an option that is given twice. */
const BAIL = /\s(--bail|-b)([= ]\d+)?(?=\s|$)(?=(?:"[^"]*"|'[^']*'|[^;&|"'])*$)/g

/** How a harness is started. */
export interface Runner {
  label: string
  /** A test runner lists all that it has, so a test that it does not list is gone. */
  listsAllCases: boolean
  /** It stops at a failure, and that cannot be turned off from outside. */
  bails: boolean
  /** `only` are the cases that are needed now. */
  launch(env: Environment, cwd: string, only?: readonly string[]): { command: string; env: Environment }
}

/** The folders in which npm would look for a program. */
function binFolders(folder: string): string[] {
  return [join(folder, 'node_modules', '.bin'), ...(dirname(folder) === folder ? [] : binFolders(dirname(folder)))]
}

const REPORT_FLAGS = {
  vitest: '--watch=false --reporter=default --reporter=json --outputFile.json="$PROMPTGATE_RESULTS"',
  jest: '--json --outputFile="$PROMPTGATE_RESULTS" --testRunner="$PROMPTGATE_JEST_RUNNER"',
}

/** The variables by which the runner loads what tells the hooks which test is calling. */
function namingTests(kind: keyof typeof REPORT_FLAGS, { NODE_OPTIONS = '' }: Environment): Environment {
  if (kind === 'jest')
    return { PROMPTGATE_JEST_RUNNER: realpathSync(new URL('./programs/jest-runner.cjs', import.meta.url)) }
  const preload = realpathSync(new URL('./programs/vitest-case.cjs', import.meta.url))
  return { NODE_OPTIONS: `${NODE_OPTIONS} --require ${JSON.stringify(preload)}` }
}

function namePattern(ids: readonly string[]): string {
  const names = ids.map((id) => id.replace(/^.*?::| #\d+$/gs, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  return `(${names.join('|')})$`
}

/** The script behind `npm test` or `npm run evals`. */
function packageScript(command: string, folder: string, files: Files): string | undefined {
  const name = /\b(?:npm|pnpm|yarn)(?: run)?(?: -s| --silent)? ([\w:.-]+)[^;&|]*$/.exec(command)?.[1]
  const manifest = name && parseJson(files.read(posix.join(folder, 'package.json'))?.toString() ?? '')
  const script = name && isJsonObject(manifest) && isJsonObject(manifest.scripts) ? manifest.scripts[name] : undefined
  return typeof script === 'string' ? script : undefined
}

/** Arguments are added at the end, so vitest or jest must be the last command. */
export function testRunnerIn(command: string): TestRunner | undefined {
  if (/(^|[\s/;&(])(pytest|deepeval test run)(\s|$)/.test(command)) return 'pytest'
  return /(?:^|[\s/;&(])(vitest|jest)(?:\.m?js)?(?:\s(?:"[^"]*"|'[^']*'|[^;&|<>"'])*)?$/.exec(
    command,
  )?.[1] as TestRunner
}

function commandOf(settings: HarnessSettings): string {
  const [given, other] = (['command', ...TEST_RUNNERS] as const).filter((key) => settings[key] !== undefined)
  if (!given || other) throw new ConfigError('give "harness" exactly one of "command", "pytest", "vitest" and "jest".')
  if (given !== 'command' && settings.results)
    throw new ConfigError(`"results" goes with "command". The results of ${given} are read without it.`)
  return `${given === 'command' ? '' : given} ${settings[given] ?? ''}`.trim()
}

export function runnerOf(settings: HarnessSettings, folder: string, files: Files): Runner {
  const label = commandOf(settings)
  const script = packageScript(label, folder, files)
  const whole = `${script ?? ''} ${label}`
  const givesOwnResults = settings.results !== undefined || whole.includes('PROMPTGATE_RESULTS')
  const kind = givesOwnResults ? undefined : testRunnerIn(script ?? label)
  const bails = kind !== undefined && kind !== 'pytest' && script?.match(BAIL) != null
  return {
    label,
    bails,
    listsAllCases: kind !== undefined,
    launch(env, cwd, only) {
      if (!kind) return { command: label, env }
      if (kind === 'pytest') {
        // The plugin lies beside the hooks, which are on PYTHONPATH.
        const command = settings.command ? label : `${JSON.stringify(findPython(env))} -m ${label}`
        return { command, env: { ...env, PYTEST_ADDOPTS: `-p promptgate_pytest ${env.PYTEST_ADDOPTS ?? ''}` } }
      }
      const isLimited = only && only.length <= MOST_NAMES && !/\s(-t|--testNamePattern)\b/.test(whole)
      const separator = script && /\bnpm /.test(label) && !/ --( |$)/.test(label) ? ' --' : ''
      const unbailed = bails ? '' : ' --bail=0'
      return {
        command: `${label.replace(BAIL, '')}${separator} ${REPORT_FLAGS[kind]}${unbailed}${isLimited ? ' -t "$PROMPTGATE_TESTS"' : ''}`,
        env: {
          ...env,
          ...namingTests(kind, env),
          PATH: [...binFolders(cwd), env.PATH].join(delimiter),
          PROMPTGATE_TESTS: only && namePattern(only),
        },
      }
    },
  }
}
