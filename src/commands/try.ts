import { pairProjects } from '../compare/pairing.js'
import { ConfigError } from '../core/errors.js'
import type { Request } from '../core/request.js'
import type { Trial } from '../core/run.js'
import { createMask, type Mask } from '../core/secrets.js'
import { createCaller } from '../runner/caller.js'
import { createLedger, type Ledger } from '../runner/ledger.js'
import { answerTask, prepareTask, scoreAttempt, trialSlots } from '../runner/trial.js'
import { applyFilters } from './filters.js'
import { type SessionOptions, withSession } from './session.js'

export interface TryView {
  variant(suite: string, variant: string): void
  request(request: Request): void
  text(text: string, kind: 'text' | 'reasoning'): void
  trial(trial: Trial): void
}

/** Answers one case afresh on each variant, showing each request and streaming its reply. Nothing is stored. */
export function tryCase(options: SessionOptions, id: string, createView: (mask: Mask) => TryView): Promise<Trial[]> {
  return withSession(options, async (session) => {
    const { env, signal } = options
    const project = await session.load()
    const mask = createMask(env, project.keyVariables)
    const view = createView(mask)
    let streaming = false
    const caller = createCaller({ env, signal, mask, onText: (text, kind) => streaming && view.text(text, kind) })
    const ledgerForChecks = createLedger(caller, { stored: [] })

    function shownLedger(): Ledger {
      const ledger = createLedger(caller, { stored: [] })
      return {
        ...ledger,
        async answer(key, original, urgent) {
          const request =
            original.kind === 'model' ? { ...original, model: { ...original.model, stream: true } } : original
          view.request(request)
          streaming = true
          try {
            const answer = await ledger.answer(key, request, urgent)
            if (answer.firstTokenMs === undefined) view.text(answer.text, 'text')
            return answer
          } finally {
            streaming = false
          }
        },
      }
    }

    const trials: Trial[] = []
    const slots = trialSlots(0)
    try {
      for (const pairing of applyFilters(pairProjects(undefined, project).suites, { ...options.filters, case: [id] })) {
        for (const { head: variant } of pairing.variants) {
          const testCase = pairing.cases[0]?.head
          if (!testCase || variant.appliesTo?.(testCase) === false) continue
          view.variant(pairing.head.name, variant.name)
          const attempt = await answerTask(await prepareTask(variant, testCase), shownLedger(), slots)
          const trial = await scoreAttempt(attempt, testCase, ledgerForChecks, slots)
          view.trial(trial)
          trials.push(trial)
        }
      }
    } finally {
      await caller.close()
    }
    if (trials.length === 0) throw new ConfigError(`No variant runs the case "${id}".`)
    return trials
  })
}
