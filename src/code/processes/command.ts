import type { Code, CodeOptions } from '../../core/code.js'
import { messageOf } from '../../core/errors.js'
import type { Json } from '../../text/json.js'
import { CodeFailure, describeExit, describeTimeout, tail } from '../programs/failure.js'
import { WOULD_RUN_HEAD } from '../programs/head-paths.js'
import { MAX_RESULT_BYTES, RESULT_TOO_LARGE } from '../programs/protocol.js'
import type { ExecutionContext } from './execution-context.js'
import type { Program } from './processes.js'

/** The shell's codes for a program that cannot be executed, or found. */
const CANNOT_START = [126, 127]

export async function runCommand(
  code: Extract<Code, { kind: 'command' }>,
  args: Json[],
  options: CodeOptions,
  context: ExecutionContext,
): Promise<string> {
  const command = context.localise(code.command)
  const words = args.map((arg) => (typeof arg === 'string' ? arg : JSON.stringify(arg)))
  const program = code.argv
    ? { file: 'sh', args: ['-c', `${command.trim()} "$@"`, 'sh', ...words] }
    : { file: command, args: [], shell: true }
  const input = code.argv ? '' : `${JSON.stringify(args[0] ?? null)}\n`
  const env = await context.commandEnvironment()
  const started = performance.now()
  const printed = await runProgram(program, { ...context, env }, { input, timeoutMs: options.timeoutMs })
  options.onTime?.(performance.now() - started)
  return printed.replace(/\r?\n$/, '')
}

/** For a command whose exit code is a result. Rejects with a CodeFailure when it cannot start, is killed or hangs. */
export async function runToEnd(command: string, context: ExecutionContext, timeoutMs: number) {
  const exit = { code: 0, printed: '' }
  await runProgram({ file: command, args: [], shell: true }, context, { timeoutMs, outputIsLog: true, exit })
  return exit
}

/** Gives the program's standard output. Rejects with a CodeFailure unless it exits with 0. */
export function runProgram(
  program: Program,
  context: ExecutionContext,
  run: { timeoutMs: number; input?: string; outputIsLog?: boolean; exit?: { code: number; printed: string } },
): Promise<string> {
  return new Promise<string>((resolve, reject) => {
    const child = context.processes.start(program, context, 'pipe')
    const chunks: Buffer[] = []
    let size = 0
    let stderr = ''
    let stopped: string | undefined
    const stop = (reason: string) => {
      stopped ??= reason
      context.processes.kill(child)
    }
    const timer = setTimeout(stop, run.timeoutMs, describeTimeout(run.timeoutMs))
    const log = (text: string) => {
      stderr = tail(stderr, text)
      if (run.exit && run.exit.printed.length < MAX_RESULT_BYTES) run.exit.printed += text
    }
    const collect = (chunk: Buffer) => {
      size += chunk.length
      if (size > MAX_RESULT_BYTES) stop(`printed ${RESULT_TOO_LARGE}`)
      else chunks.push(chunk)
    }

    child.on('error', reject)
    child.on('close', (code, signal) => {
      clearTimeout(timer)
      if (code === 0 && !stopped) return resolve(Buffer.concat(chunks).toString())
      const cannotStart = CANNOT_START.includes(code ?? 0) || stderr.includes(WOULD_RUN_HEAD)
      if (run.exit && code !== null && (code < 126 || code === 255) && !stopped && !cannotStart) {
        run.exit.code = code
        return resolve('')
      }
      const problem = stopped ?? `${describeExit(code, signal)}.`
      reject(new CodeFailure(cannotStart ? 'unavailable' : 'transient', problem, stderr))
    })
    child.stderr?.setEncoding('utf8').on('data', log)
    if (run.outputIsLog) child.stdout?.setEncoding('utf8').on('data', log)
    else child.stdout?.on('data', collect)
    child.stdin?.end(run.input)
  }).catch((error: unknown) => {
    throw error instanceof CodeFailure ? error : new CodeFailure('transient', `could not be run: ${messageOf(error)}`)
  })
}
