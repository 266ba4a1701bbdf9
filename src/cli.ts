import { CommanderError } from 'commander'
import { createProgram } from './cli/program.js'
import { createTerminal } from './cli/terminal.js'
import { EXIT_CODES } from './commands/exit-code.js'
import { ConfigError, messageOf } from './core/errors.js'

/** The first signal stops the calls and keeps what arrived. A second one ends the process. */
function cancellation(): AbortSignal {
  const controller = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort())
  return controller.signal
}

export async function main(): Promise<void> {
  const terminal = createTerminal(process)
  const context = { cwd: process.cwd(), env: process.env, signal: cancellation(), terminal }
  try {
    await createProgram(context, (code) => {
      process.exitCode = code
    }).parseAsync()
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.usage
      return
    }
    // Node's own exit code for a crash is 1, which would read as a regression.
    process.exitCode = error instanceof ConfigError ? EXIT_CODES.usage : EXIT_CODES.incomplete
    terminal.warn(error instanceof ConfigError ? error.message : `promptgate could not finish: ${messageOf(error)}`)
  }
}
