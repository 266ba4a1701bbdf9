import { expect, test } from 'vitest'
import { varyCaptured } from '../../src/capture/vary.js'

const varied = (format, body) => varyCaptured({ format, body }, { suffix: '!', seed: 7 }).body
const user = (content) => ({ role: 'user', content })

// `@` marks where the suffix belongs, and 1 is a seed.
test.each([
  ['chat', { seed: 1, messages: [user('a'), { role: 'assistant', content: 'b' }, user('c@')] }],
  [
    'chat',
    {
      messages: [
        user([{ type: 'text', text: 'a@' }, { type: 'image_url' }]),
        { role: 'assistant' },
        { role: 'tool', content: 'b' },
      ],
    },
  ],
  [
    'messages',
    { messages: [user('a@'), { role: 'assistant' }, user([{ type: 'tool_result' }, { type: 'text', text: 'b' }])] },
  ],
  ['responses', { input: 'a@' }],
  [
    'responses',
    {
      input: [user([{ type: 'input_text', text: 'a@' }]), { type: 'function_call' }, { type: 'function_call_output' }],
    },
  ],
  ['responses', { previous_response_id: 'r', input: [{ type: 'function_call_output', output: 'a' }] }],
  [
    'gemini',
    {
      generationConfig: { seed: 1 },
      contents: [
        { parts: [{ text: 'a@' }] },
        { role: 'model', parts: [] },
        { role: 'user', parts: [{ functionResponse: {} }] },
      ],
    },
  ],
])('%s %j', (format, marked) => {
  const text = JSON.stringify(marked)
  const body = JSON.parse(text.replace('@', ''))
  expect(varied(format, body)).toEqual(JSON.parse(text.replace('@', '!').replace(':1', ':7')))
  expect(JSON.stringify(body)).toBe(text.replace('@', ''))
})

test.each([
  ['messages', { messages: [user('a'), { role: 'assistant', content: '{' }] }],
  ['gemini', { generationConfig: { seed: 1 }, contents: [{ parts: [{ text: 'a' }] }, { role: 'model' }] }],
  ['embeddings', { input: 'a' }],
])('%s %j is left alone', (format, body) => {
  expect(varied(format, body)).toBe(body)
})
