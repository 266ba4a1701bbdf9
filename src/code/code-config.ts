import { posix } from 'node:path'
import { z } from 'zod'
import type { Code, CodeOptions } from '../core/code.js'
import { ConfigError } from '../core/errors.js'
import type { Files } from '../core/files.js'

const DEFAULT_TIMEOUT_SECONDS = 120
const MAX_TIMEOUT_SECONDS = 3600

const text = z.string().min(1)

export const codeShape = {
  module: text.optional().describe('A JavaScript or TypeScript file.'),
  export: text.optional().describe("The module's function, when it is not the default export."),
  python: text.optional().describe('A Python file.'),
  function: text.optional().describe("The Python file's function."),
  command: text.optional().describe('A shell command that reads JSON on standard input and prints its result.'),
  timeout: z.number().positive().max(MAX_TIMEOUT_SECONDS).optional().describe('Seconds for one call.'),
  setup: text.optional().describe('A shell command that prepares the temporary checkout of the base commit.'),
}

type CodeConfig = z.infer<z.ZodObject<typeof codeShape>>

/** A path or pattern of the config, made relative to the root. */
export function fromRoot(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path)
}

export function resolveCode(
  config: CodeConfig,
  folder: string,
  files: Files,
  defaultFunction: string,
): { code: Code; options: CodeOptions } {
  const code = chooseCode(config, folder, defaultFunction)
  // A commit lacks what a build makes. Its stored answers still count, and a call says what is missing.
  if ('path' in code && files.commit === undefined && files.read(code.path) === undefined) {
    throw new ConfigError(`${code.path} does not exist. Paths are relative to the config file.`)
  }
  const timeoutMs = (config.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000
  return { code, options: { folder, timeoutMs, setup: config.setup } }
}

function chooseCode(config: CodeConfig, folder: string, defaultFunction: string): Code {
  const { module, python, command } = config
  if ([module, python, command].filter((given) => given !== undefined).length > 1) {
    throw new ConfigError('Give only one of "module", "python" and "command".')
  }
  if (config.export !== undefined && module === undefined) {
    throw new ConfigError('"export" goes with "module". A Python function is named by "function".')
  }
  if (config.function !== undefined && python === undefined) {
    throw new ConfigError('"function" goes with "python". A module\'s function is named by "export".')
  }
  if (module !== undefined) return { kind: 'module', path: filePath(folder, module), export: config.export }
  if (python !== undefined) {
    return { kind: 'python', path: filePath(folder, python), function: config.function ?? defaultFunction }
  }
  if (command !== undefined) return { kind: 'command', command }
  throw new ConfigError('Say which code to run, with "module", "python" or "command".')
}

function filePath(folder: string, path: string): string {
  if (posix.isAbsolute(path)) {
    throw new ConfigError(`${path} would be the same file for every commit. Give it relative to the config file.`)
  }
  return fromRoot(folder, path.replaceAll('\\', '/'))
}

/** How messages and reports name a piece of code. */
export function labelOf(code: Code): string {
  switch (code.kind) {
    case 'module':
      return code.export ? `${code.path}:${code.export}` : code.path
    case 'python':
      return `${code.path}:${code.function}`
    case 'inline':
      return code.language === 'python' ? 'The inline Python' : 'The inline JavaScript'
    case 'command':
      return code.command
  }
}

/** The file that is called, or every word of a command that could be a file under the root. */
export function pathsNamedBy(code: Code, folder: string): string[] {
  if (code.kind !== 'command') return 'path' in code ? [code.path] : []
  return (code.command.match(/"[^"]+"|'[^']+'|[^\s"';&|<>()=]+/g) ?? [])
    .map((word) => fromRoot(folder, word.replace(/^["']|["']$/g, '')))
    .filter((path) => !/^(\/|\.\.|\.$)/.test(path) && path.length < 256)
}
