// Replies in each vendor's format, plain and streamed, for a model that says `text` or calls `tool`.

const events = (list, named) =>
  list.map((event) => `${named ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join('')
const pieces = (text) => text.match(/.{1,5}/gs) ?? []
export const SIGNATURE = 'c2lnbmVk+/8='

function chat({ text, tool }, id, streamed) {
  const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 }
  const finish_reason = tool ? 'tool_calls' : 'stop'
  const call = (args) => ({ id: `call_${id}`, type: 'function', function: { name: tool.name, arguments: args } })
  const head = { id, created: 1, model: 'test-model' }
  if (!streamed) {
    const message = { role: 'assistant', content: text ?? null, tool_calls: tool && [call(JSON.stringify(tool.input))] }
    return { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage }
  }
  const chunk = (delta, rest) => ({ ...head, object: 'chat.completion.chunk', choices: [{ index: 0, delta, ...rest }] })
  const deltas = tool
    ? [call(''), ...pieces(JSON.stringify(tool.input)).map((piece) => ({ function: { arguments: piece } }))].map(
        (part) => ({ tool_calls: [{ index: 0, ...part }] }),
      )
    : pieces(text).map((content) => ({ content }))
  const chunks = [{ role: 'assistant' }, ...deltas].map((delta) => chunk(delta))
  return `${events([...chunks, { ...chunk({}, { finish_reason }), usage }])}data: [DONE]\n\n`
}

function responses({ text, tool }, id, streamed) {
  const part = { type: 'output_text', text, annotations: [] }
  const thought = { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: SIGNATURE }
  const item = tool
    ? { type: 'function_call', call_id: `call_${id}`, name: tool.name, arguments: JSON.stringify(tool.input) }
    : { type: 'message', role: 'assistant', content: [part] }
  Object.assign(item, { id: `item_${id}`, status: 'completed' })
  const usage = { input_tokens: 1000, output_tokens: 100, total_tokens: 1100 }
  const response = { id, object: 'response', created_at: 1, model: 'test-model', status: 'completed', usage }
  if (!streamed) return { ...response, output: [thought, item] }
  const place = { item_id: item.id, output_index: 1, content_index: 0 }
  const list = [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [] } },
    { type: 'response.output_item.added', output_index: 0, item: thought },
    { type: 'response.output_item.done', output_index: 0, item: thought },
    {
      type: 'response.output_item.added',
      output_index: 1,
      item: { ...item, ...(tool ? { arguments: '' } : { content: [] }) },
    },
    ...(tool ? [] : [{ type: 'response.content_part.added', ...place, part: { ...part, text: '' } }]),
    ...pieces(text ?? item.arguments).map((delta) => ({
      type: tool ? 'response.function_call_arguments.delta' : 'response.output_text.delta',
      ...place,
      delta,
    })),
    { type: 'response.output_item.done', output_index: 1, item },
    { type: 'response.completed', response: { ...response, output: [thought, item] } },
  ]
  return events(
    list.map((event, sequence_number) => ({ ...event, sequence_number })),
    true,
  )
}

function messages({ text, tool }, id, streamed) {
  const thought = { type: 'thinking', thinking: 'Hm.', signature: SIGNATURE }
  const block = tool ? { type: 'tool_use', id: `toolu_${id}`, ...tool } : { type: 'text', text }
  const usage = { input_tokens: 1000, output_tokens: 100 }
  const message = { id, type: 'message', role: 'assistant', model: 'test-model', usage }
  const stop_reason = tool ? 'tool_use' : 'end_turn'
  if (!streamed) return { ...message, content: [thought, block], stop_reason }
  const streaming = (index, content_block, deltas) => [
    { type: 'content_block_start', index, content_block },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ]
  const deltas = tool
    ? pieces(JSON.stringify(tool.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
    : pieces(text).map((piece) => ({ type: 'text_delta', text: piece }))
  const list = [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...streaming(0, { type: 'thinking', thinking: '', signature: '' }, [
      { type: 'thinking_delta', thinking: 'Hm.' },
      { type: 'signature_delta', signature: SIGNATURE },
    ]),
    ...streaming(1, { ...block, ...(tool ? { input: {} } : { text: '' }) }, deltas),
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ]
  return events(list, true)
}

function gemini({ text, tool }, responseId, streamed) {
  const usageMetadata = { promptTokenCount: 1000, candidatesTokenCount: 100, totalTokenCount: 1100 }
  const reply = (part, finishReason) => ({
    responseId,
    modelVersion: 'test-model',
    candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
    usageMetadata,
  })
  const call = tool && { functionCall: { name: tool.name, args: tool.input }, thoughtSignature: SIGNATURE }
  if (!streamed) return reply(call ?? { text }, 'STOP')
  const parts = call ? [call] : pieces(text).map((piece) => ({ text: piece }))
  return events(parts.map((part, at) => reply(part, at === parts.length - 1 ? 'STOP' : undefined)))
}

const FORMATS = { chat, responses, messages, gemini }

/** For `modelServer`: the reply to this request, in its own format. */
export function replyTo({ url, body }, said) {
  const format = /chat|responses|messages/.exec(url)?.[0] ?? 'gemini'
  const streamed = body.stream || url.includes('stream')
  const headers = streamed ? { 'content-type': 'text/event-stream' } : {}
  return { headers, body: FORMATS[format](said, crypto.randomUUID(), streamed) }
}
