import type { Model } from '../core/model.js'

const LEADING_TAG = /^\s*<(\w+)>/
/** The text before a tag that an answer only quotes: an opening tag, JSON, a code fence or a quotation mark. */
const QUOTING = /<think>|^\s*(\{\s*"|\[\s*["{]|```)|\s["'`]$/

/** Prompts often ask for these tags too, so they count only where the provider is known to add them. */
function providersTag({ provider, name, params }: Model): string | undefined {
  if (provider === 'bedrock' && name.includes('gpt-oss')) return 'reasoning'
  const showsThoughts = name.includes('gemma') || JSON.stringify(params).includes('"include_thoughts":true')
  return provider === 'gemini' && showsThoughts ? 'thought' : undefined
}

/** Takes think tags off the front of a reply. Reasoning that never closes leaves no text. */
export function splitReasoning(reply: string, model?: Model): { text: string; reasoning?: string } {
  const leading = LEADING_TAG.exec(reply)
  if (leading && ['think', 'thinking', model && providersTag(model)].includes(leading[1])) {
    const closing = `</${leading[1]}>`
    const end = reply.indexOf(closing)
    if (end === -1) return parts(reply.slice(leading[0].length), '')
    return parts(reply.slice(leading[0].length, end), reply.slice(end + closing.length))
  }

  // Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
  const end = reply.indexOf('</think>')
  if (end === -1) return { text: reply }
  const before = reply.slice(0, end)
  return QUOTING.test(before) ? { text: reply } : parts(before, reply.slice(end + '</think>'.length))
}

function parts(reasoning: string, text: string): { text: string; reasoning?: string } {
  return reasoning.trim() === '' ? { text: text.trimStart() } : { text: text.trimStart(), reasoning: reasoning.trim() }
}
