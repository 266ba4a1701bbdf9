import type { Code, CodeOptions, CodeRunner } from '../../../core/code.js'
import type { Environment } from '../../../core/environment.js'
import type { ConfigNode } from './config-node.js'
import type { Reading } from './reading.js'

// How promptfoo runs code. Code that was never run in another way may not bear it.

export const USUAL_CONCURRENCY = 4
const USUAL_TIMEOUT_MS = 300_000
export const SHARED_GROUP = 'promptfoo'

/** Zero stands for none. */
const amount = (text: unknown) => (Number(text) > 0 ? Number(text) : undefined)

/** JavaScript shares one process, and with it its globals. A Python file keeps nothing, unless it is a provider. */
export function asPromptfooRuns(runner: CodeRunner, dotenv: Environment, env: Environment): CodeRunner {
  return {
    ...runner,
    call(code, args, options) {
      const isPython = code.kind === 'python' || (code.kind === 'inline' && code.language === 'python')
      const own = isPython
        ? { fresh: options.owner === undefined }
        : code.kind === 'command'
          ? {}
          : { workers: 1, group: SHARED_GROUP }
      return runner.call(code, args, { env: dotenv, python: env.PROMPTFOO_PYTHON, ...own, ...options })
    },
  }
}

export function delayOf(provider: ConfigNode, { settings, env }: Reading): number {
  return provider.get('delay').number() ?? settings.delayMs ?? amount(env.PROMPTFOO_DELAY_MS) ?? 0
}

/** For the calls of a provider that is code or `http`. A Python provider has processes of its own. */
export function providerOptions(code: Code, provider: ConfigNode, reading: Reading): Omit<CodeOptions, 'folder'> {
  const { settings, env } = reading
  const config = provider.get('config')
  const isPython = code.kind === 'python'
  // An `http` provider's code is inline.
  const isRequest = isPython || code.kind === 'inline'
  const own = isPython ? config.get('timeout').number() : undefined
  const ofRequest = isRequest ? amount(own ?? env.REQUEST_TIMEOUT_MS) : undefined
  const ofTest = amount(settings.timeoutMs ?? env.PROMPTFOO_EVAL_TIMEOUT_MS)
  const timeoutMs = Math.min(ofRequest ?? ofTest ?? USUAL_TIMEOUT_MS, ofTest ?? Infinity)
  const usual = {
    concurrency: settings.concurrency ?? USUAL_CONCURRENCY,
    timeoutMs: settings.timeout ? settings.timeout * 1000 : timeoutMs,
  }
  if (!isPython) return usual
  const workers = config.get('workers').number() ?? amount(env.PROMPTFOO_PYTHON_WORKERS) ?? settings.concurrency ?? 1
  const python = config.get('pythonExecutable').text()
  return { ...usual, owner: JSON.stringify(provider.value), workers: Math.max(1, workers), ...(python && { python }) }
}
