import { expect, test } from 'vitest'
import { createLedger } from '../../src/answers/ledger.js'
import { createSealing } from '../../src/answers/sealing.js'
import { responseOf, toStoredText } from '../../src/config/promptfoo/providers/outputs.js'
import { withoutReasoning } from '../../src/providers/reasoning.js'
import { findSecrets } from '../../src/secrets/mask.js'

test.each([
  ['<think>Hm.</think>\n\n{"a":1}', { text: '{"a":1}', reasoning: 'Hm.' }],
  ['\n<thinking>Hm.</thinking>Yes', { text: 'Yes', reasoning: 'Hm.' }],
  ['<think>\n\n</think>\n\nYes', { text: 'Yes' }],
  ['So it is a refund.\n</think>\nrefund', { text: 'refund', reasoning: 'So it is a refund.' }],
  ['<think>The answer could be refund, but', { text: '', reasoning: 'The answer could be refund, but' }],
])('takes the reasoning out of %j', (reply, expected) => {
  expect(withoutReasoning({ text: reply })).toStrictEqual(expected)
})

test.each([
  '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>',
  '<|start|>assistant<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final <|constrain|>json<|message|>Yes',
  '<|channel|>analysisHm.<|channel|>finalYes',
  'analysisHm.assistantfinalYes',
  'Hm.assistantfinalYes',
  '[THINK]Hm.[/THINK]Yes',
  'Hm.[/THINK]Yes',
  '<seed:think>Hm.</seed:think>Yes',
  '<THINK>Hm.</THINK>Yes',
  '<Thinking>Hm.</Thinking>Yes',
  '<mm:think>Hm.</mm:think>Yes',
  '<longcat_think>Hm.</longcat_think>Yes',
  '<|channel>thought\nHm.<channel|>Yes<turn|>',
  '<unused94>thought\nHm.<unused95>Yes',
  '◁think▷Hm.◁/think▷Yes',
  'Hm.<|close|>think<|sep|><|open|>response<|sep|>Yes<|close|>response<|sep|><|close|>message<|sep|>',
  '<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>',
  '<|begin_of_thought|>\nHm.\n<|end_of_thought|>\n\n<|begin_of_solution|>\nYes\n<|end_of_solution|>',
  '<|inner_prefix|>Hm.<|inner_suffix|>Yes',
  '[unused16]Hm.[unused17]Yes',
  '<|plamo:begin_think:plamo|>Hm.<|plamo:end_think:plamo|>Yes',
  '<|think:start|>Hm.<|think:end|>Yes',
  ' to=self<|message|>Hm.<|eom|><|start|>assistant to=user<|message|>Yes<|eot|>',
  '<|content_thinking|>Hm.<|end_message|><|message_model|><|content_text|>Yes<|end_message|>',
  'Here are my reasoning steps:\nHm.\n[BEGIN FINAL RESPONSE]\nYes\n[END FINAL RESPONSE]<|end|>',
  'Here is my thought process: Hm. Here is my response: Yes',
  '<think></think><think>Hm.</think>Yes',
  '<think>\n</think>Hm.</think>Yes',
])('scores only the answer in %j, and leaves that alone', (text) => {
  const split = withoutReasoning({ text })
  expect(split).toStrictEqual({ text: 'Yes', reasoning: 'Hm.' })
  expect(withoutReasoning(split)).toBe(split)
})

test.each([
  ['<|channel|>analysis<|message|>It could be yes', { text: '', reasoning: 'It could be yes' }],
  ['Well.\n<think>Hm.</think>\nYes', { text: 'Well.\nYes', reasoning: 'Hm.' }],
  ['Let me think: <think>Hm</think> Yes', { text: 'Let me think: Yes', reasoning: 'Hm' }],
  ['OK. I’ll work it out:\n<think>Hm.</think>\nYes', { text: 'OK. I’ll work it out:\nYes', reasoning: 'Hm.' }],
  ['**Reasoning:**\n<think>Hm.</think>\nYes', { text: '**Reasoning:**\nYes', reasoning: 'Hm.' }],
  ['Well. <think>Hm.</think> Yes', { text: 'Well. Yes', reasoning: 'Hm.' }],
  ['Well.<think>Hm</think> Yes', { text: 'Well. Yes', reasoning: 'Hm' }],
  ['It is <think>Or late?</think> lost', { text: 'It is lost', reasoning: 'Or late?' }],
  ['[THINK]Not </think> here.[/THINK]Yes', { text: 'Yes', reasoning: 'Not </think> here.' }],
  ['<think>Hm.</think>The tag </think> ends it.', { text: 'The tag </think> ends it.', reasoning: 'Hm.' }],
  ['{"a": 1} is wanted.\n</think>\nYes', { text: 'Yes', reasoning: '{"a": 1} is wanted.' }],
  ['It needs ```json.\n</think>\nYes', { text: 'Yes', reasoning: 'It needs ```json.' }],
  ['Run ```ls```\n</think>\nYes', { text: 'Yes', reasoning: 'Run ```ls```' }],
  ['So it is late. </think> yes', { text: 'yes', reasoning: 'So it is late.' }],
  ['<think>Hm.</think>Use split("</think>")', { text: 'Use split("</think>")', reasoning: 'Hm.' }],
])('finds where the reasoning ends in %j', (text, expected) => {
  expect(withoutReasoning({ text })).toStrictEqual(expected)
})

test.each([
  ' plain ',
  '{"tag":"a </think> b"}',
  'Wrap it in <think> and </think>.',
  'Reply in two parts:\n\n<think>Your reasoning.</think>\nYour answer.',
  'Let me think. R1 writes:\n<think>Two and two.</think>\n4',
  'This is how it marks its reasoning:\n<think>Two and two.</think>\n4',
  'Here is an example.\n<think>\nTwo and two.\n</think>\n4',
  'Models write <think>...</think> Before they answer',
  'Use re.sub(r"<think>.*?</think>", "", text)',
  'Close it with `</think>`.',
  'Like so:\n```\n<think>a</think>\n```',
  'DeepSeek ends its reasoning with </think> and then answers.',
  'The closing tag is **</think>**, as shown.',
  'print(1)  # strips </think> tags',
  'The vocabulary has [unused17] in it',
  'analysis shows a final rise',
  'Dear Sir. Here is my response: no.',
  'Here is my thought process: it is late.',
  'Use this prompt:\n<thinking>Plan.</thinking>',
])('leaves %j alone', (text) => expect(withoutReasoning({ text })).toStrictEqual({ text }))

test.each([
  ['a baseline', (answer) => ({ stored: [{ get: () => answer }] })],
  ['a pull request', (answer) => ({ stored: [], elsewhere: async () => answer })],
])('takes out what an earlier version left in an answer from %s', async (_, sources) => {
  const ledger = createLedger(
    undefined,
    createSealing(findSecrets({})),
    sources({ text: 'analysisNo?assistantfinalYes', stop: 'end' }),
  )
  expect(await ledger.answer('key:0', { kind: 'target' })).toEqual({ text: 'Yes', reasoning: 'No?', stop: 'end' })
})

test("takes it out of a promptfoo provider's output that comes with metadata", () => {
  const text = toStoredText({ output: '<think>No?</think>Yes', metadata: { a: 1 } })
  expect(responseOf(withoutReasoning({ text }))).toEqual({ output: 'Yes', metadata: { a: 1 } })
})
