import type { ModelCall, Request } from '../../../core/request.js'
import type { Trial } from '../../../core/run.js'
import { describeRequest } from '../../../providers/wire-request.js'
import { plural } from '../../../text/plural.js'
import { dollars, duration } from '../../facts/figures.js'
import type { PageTrial, Pair, State, Text } from './data-types.js'

export interface Writer {
  add(text: string): Text
}

export const stateOf = (trial: Trial): State => (trial.kind === 'error' ? 'error' : trial.passed ? 'pass' : 'fail')

function requestText(request: Request): string {
  switch (request.kind) {
    case 'model':
    case 'captured': {
      const { url, body } = describeRequest(request)
      // A user name, a password or a query can be a credential.
      return `POST ${url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '?…')}\n${JSON.stringify(body, null, 2)}`
    }
    case 'target':
      return `${request.target.label}\n${JSON.stringify(request.input, null, 2)}`
    case 'recorded':
      return `Recorded, and not sent\n${JSON.stringify(request.messages, null, 2)}`
    case 'embedding':
      return request.input
  }
}

function stepExtras(step: ModelCall, trial: Trial, { add }: Writer): Pair[] {
  const { answer, name, request } = step
  const isOutput = trial.kind === 'scored' && step === trial.events.at(-1) && answer.text === trial.output
  const extras = {
    Request: requestText(request),
    Reasoning: answer.reasoning,
    'Whole answer': isOutput ? undefined : answer.text,
    'Tool calls': answer.toolCalls && JSON.stringify(answer.toolCalls, null, 2),
  }
  return Object.entries(extras).flatMap(([label, text]): Pair[] =>
    text ? [[add(trial.events.length > 1 ? `${label} of step ${name}` : label), add(text)]] : [],
  )
}

export function pageTrial(trial: Trial, writer: Writer): PageTrial {
  const { add } = writer
  const extras = trial.events.flatMap((step) => stepExtras(step, trial, writer))
  if (trial.kind === 'error') {
    return { state: 'error', facts: add(trial.failure.kind), output: add(trial.failure.message), checks: [], extras }
  }
  const { model, usage, firstTokenMs } = trial.events.at(-1)?.answer ?? {}
  const facts = [
    `score ${trial.score.toFixed(2)}`,
    trial.label,
    trial.byBaseChecks && "passes by the base's checks",
    model,
    usage && plural(usage.input + usage.output, 'token'),
    trial.cost === undefined ? 'cost unknown' : dollars(trial.cost),
    duration(trial.latencyMs),
    firstTokenMs !== undefined && `first token after ${duration(firstTokenMs)}`,
  ]
  const checks = trial.checks.map(({ name, passed, reason, judgement }): [State, Text] => [
    passed ? 'pass' : 'fail',
    add(`${name}: ${reason}${judgement && !reason.includes(judgement) ? `\nThe judge: ${judgement}` : ''}`),
  ])
  const told = facts.filter(Boolean).join(' · ')
  return { state: stateOf(trial), facts: add(told), output: add(trial.output), checks, extras }
}
