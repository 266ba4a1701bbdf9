import { exitCodeOf } from '../commands/exit-code.js'
import type { Filters } from '../commands/filters.js'
import { prepareReports, type ReportPaths, writeReports } from '../commands/report-files.js'
import { run } from '../commands/run.js'
import type { Evaluation, SessionOptions } from '../commands/session.js'
import { renderTerminal } from '../report/terminal.js'
import type { Context } from './context.js'

type Flags = Filters &
  ReportPaths &
  Pick<SessionOptions, 'config' | 'key' | 'concurrency' | 'maxCost' | 'rawLog' | 'fresh' | 'dryRun'>

async function evaluateAndReport(
  { terminal, ...context }: Context,
  flags: Flags,
  evaluate: (options: SessionOptions) => Promise<Evaluation>,
): Promise<number> {
  await prepareReports(flags)
  const progress = terminal.progress()
  const options = { ...context, ...flags, filters: flags, onProgress: progress.update }
  const evaluation = await evaluate(options).finally(progress.finish)
  const { outcome, mask } = evaluation
  terminal.write(renderTerminal(outcome, { mask, colour: terminal.colour, width: terminal.width }))
  await writeReports(evaluation, flags)
  return exitCodeOf(outcome.verdict)
}

export function runCommand(context: Context, flags: Flags): Promise<number> {
  return evaluateAndReport(context, flags, run)
}

export async function checkCommand(context: Context, flags: Flags & { base?: string }): Promise<number> {
  const { check } = await import('../commands/check.js')
  return evaluateAndReport(context, flags, (options) => check(options, { kind: 'local', ref: flags.base }))
}
