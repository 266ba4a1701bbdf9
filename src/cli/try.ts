import { EXIT_CODES } from '../commands/exit-code.js'
import type { Filters } from '../commands/session/filters.js'
import { type TryView, tryCase } from '../commands/try.js'
import type { Request } from '../core/request.js'
import type { Trial } from '../core/run.js'
import { describeRequest } from '../providers/wire-request.js'
import { dollars, duration } from '../report/facts/figures.js'
import { createLiveText } from '../report/writers/terminal/live-text.js'
import type { Secrets } from '../secrets/mask.js'
import type { Context } from './context.js'
import type { Terminal } from './terminal.js'

function requestText(request: Request): string {
  if (request.kind === 'recorded') return 'A recorded answer'
  if (request.kind !== 'model' && request.kind !== 'captured') {
    return `${request.kind === 'target' ? request.target.label : request.model.id}\n${JSON.stringify(request.input, null, 2)}`
  }
  const { url, body } = describeRequest(request)
  return `POST ${url}\n${JSON.stringify(body, null, 2)}`
}

function trialText(trial: Trial): string {
  if (trial.kind === 'error') return `Error: ${trial.failure.message}`
  const answer = trial.events.at(-1)?.answer
  const facts = [
    trial.passed ? 'Passed' : 'Failed',
    duration(trial.latencyMs),
    answer?.firstTokenMs !== undefined && `first token after ${duration(answer.firstTokenMs)}`,
    answer?.usage && `${answer.usage.input} tokens in, ${answer.usage.output} out`,
    trial.cost === undefined ? 'cost unknown' : dollars(trial.cost),
  ]
  const checks = trial.checks.map(({ passed, name, reason }) => `${passed ? '✓' : '✗'} ${name}: ${reason}`)
  return [...checks, facts.filter(Boolean).join(' · ')].join('\n')
}

function createView(terminal: Terminal, secrets: Secrets): TryView {
  const live = createLiveText(terminal.write, secrets)
  let shown: string | undefined
  const say = (text: string) => {
    live.end()
    shown = undefined
    terminal.say(secrets.mask(text))
  }
  return {
    variant: (suite, variant) => say(`── ${suite} / ${variant}`),
    request: (request) => say(`\n${requestText(request)}`),
    text(text, kind) {
      if (shown !== kind) say(kind === 'reasoning' ? '\nReasoning:' : '\nReply:')
      shown = kind
      live.add(text)
    },
    trial: (trial) => say(`\n${trialText(trial)}\n`),
  }
}

export async function tryCommand(context: Context, id: string, flags: Filters & { config?: string }): Promise<number> {
  const options = { ...context, config: flags.config, filters: flags }
  const trials = await tryCase(options, id, (secrets) => createView(context.terminal, secrets))
  return trials.some((trial) => trial.kind === 'error') ? EXIT_CODES.incomplete : EXIT_CODES.pass
}
