import { onTestFinished } from 'vitest'
import { resolveModel } from '../../src/providers/model-config.js'
import { createProviders } from '../../src/providers/providers.js'

export const KEY = 'sk-test-0123456789abcdef'

/** `ask(text)` calls one model at `url`. `settings` are the model's config; `shape` adds tools or a schema. */
export function caller(url, settings = {}, { env = { OPENAI_API_KEY: KEY }, shape, ...options } = {}) {
  const model = { ...resolveModel({ id: 'openai:test-model', 'base-url': url, ...settings }, env), ...shape }
  const providers = createProviders({ env, signal: new AbortController().signal, ...options })
  onTestFinished(() => providers.close())
  const ask = (content = 'Hello', callOptions = {}) =>
    providers.call({ kind: 'model', model, messages: [{ role: 'user', content }] }, callOptions)
  const askMany = (count) => Promise.all(Array.from({ length: count }, (_, n) => ask(`${n}`).catch((error) => error)))
  return { model, providers, ask, askMany }
}

export const events = (...list) =>
  list.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('')

export const stream = (...list) => ({ headers: { 'content-type': 'text/event-stream' }, body: events(...list) })

export const delta = (fields, finish = null) => ({ choices: [{ index: 0, delta: fields, finish_reason: finish }] })
