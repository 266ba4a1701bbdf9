import { expect, test } from 'vitest'
import { splitReasoning } from '../../src/providers/reasoning.js'

test.each([
  ['<think>Hm.</think>\n\n{"a":1}', { text: '{"a":1}', reasoning: 'Hm.' }],
  ['\n<thinking>Hm.</thinking>Yes', { text: 'Yes', reasoning: 'Hm.' }],
  ['<think>\n\n</think>\n\nYes', { text: 'Yes' }],
  ['So it is a refund.\n</think>\nrefund', { text: 'refund', reasoning: 'So it is a refund.' }],
  ['<think>The answer could be refund, but', { text: '', reasoning: 'The answer could be refund, but' }],
])('takes the reasoning out of %j', (reply, expected) => {
  expect(splitReasoning(reply)).toStrictEqual(expected)
})

test.each([' plain ', '{"tag":"a </think> b"}', 'Wrap it in <think> and </think>.', 'Close it with `</think>`.'])(
  'leaves %j alone',
  (reply) => expect(splitReasoning(reply)).toStrictEqual({ text: reply }),
)
