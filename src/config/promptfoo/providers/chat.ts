import { ConfigError, type Location, onConfigError } from '../../../core/errors.js'
import type { Message } from '../../../core/request.js'
import { isJsonObject, type Json, parseJson } from '../../../text/json.js'
import { toMessage } from '../../native/variants/messages.js'
import type { Doubt } from '../../sources/doubts.js'
import { located } from '../../sources/located.js'
import { parseYaml } from '../../sources/yaml.js'

const MESSAGE_KEY = /^(role|content|tool_calls|tool_call_id)$/

function listedMessages(list: Json | undefined, location: Location): Message[] | undefined {
  if (!Array.isArray(list) || !list.some((item) => isJsonObject(item) && 'role' in item)) return undefined
  const stray = list.flatMap((item) => Object.keys(item ?? {})).find((key) => !MESSAGE_KEY.test(key))
  if (stray) throw new ConfigError(`"${stray}" on a chat message is not supported. Remove it.`, location)
  return located(location, () => list.map(toMessage))
}

function jsonMessages(prompt: string, location: Location): Message[] | undefined {
  if (!/^\s*(\[\s*\{|\{\s*"messages")/.test(prompt)) return undefined
  const parsed = parseJson(prompt)
  const list = isJsonObject(parsed) ? parsed.messages : parsed
  if (list === undefined && /\]\s*$/.test(prompt)) {
    throw new ConfigError(
      'this chat prompt is not valid JSON once its variables are in. Write a variable as {{ name | dump }}, without quotes around it.',
      location,
    )
  }
  return listedMessages(list, location)
}

function yamlMessages(prompt: string, location: Location, doubt?: Doubt): Message[] | undefined {
  if (!/^\s*- role:/.test(prompt)) return undefined
  // A line of the rendered text is no line of the file.
  const atPrompt: Doubt = (problem) => doubt?.(`once its variables are in, ${problem}`, location)
  const read = () => listedMessages(parseYaml(prompt, location.file, atPrompt).value, location)
  return onConfigError(read, ({ problem }) => {
    throw new ConfigError(`once its variables are in, ${problem}`, location)
  })
}

/** Warnings are gathered at load, before any request is made. Errors are left to the request. */
export function vetYamlMessages(render: () => string, location: Location, doubt: Doubt): void {
  onConfigError(
    () => yamlMessages(render(), location, doubt),
    () => undefined,
  )
}

/** A rendered prompt is a list of messages in JSON or YAML, or else one user's message. */
export function chatMessages(prompt: string, location: Location): Message[] {
  return jsonMessages(prompt, location) ?? yamlMessages(prompt, location) ?? [{ role: 'user', content: prompt }]
}

/** For Anthropic, promptfoo trims each line, drops the empty ones, and starts a message at `user:` and the like. */
function transcriptMessages(prompt: string): Message[] {
  const turns: { role: 'user' | 'assistant'; lines: string[] }[] = []
  let system: Message[] = []
  for (const line of prompt.split('\n').map((written) => written.trim())) {
    const [, speaker, rest = line] = /^(system|user|assistant):\s*(.*)$/s.exec(line) ?? []
    if (speaker === 'system') system = [{ role: 'system', content: rest }]
    else if (speaker === 'user' || speaker === 'assistant') turns.push({ role: speaker, lines: [rest] })
    else if (line !== '' && turns.length === 0) turns.push({ role: 'user', lines: [line] })
    else if (line !== '') turns.at(-1)?.lines.push(line)
  }
  const messages = [...system, ...turns.map(({ role, lines }) => ({ role, content: lines.join('\n') }))]
  return messages.length > 0 ? messages : [{ role: 'user', content: '' }]
}

export function anthropicMessages(prompt: string, location: Location): Message[] {
  const isInstruction = ({ role }: Message) => Number(role === 'system' || role === 'developer')
  return (jsonMessages(prompt, location) ?? transcriptMessages(prompt))
    .sort((a, b) => isInstruction(b) - isInstruction(a))
    .map((message) =>
      typeof message.content === 'string' && message.role !== 'tool' && !message.toolCalls
        ? { ...message, content: [{ type: 'text', text: message.content }] }
        : message,
    )
}
