import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { resolveModel } from '../../src/providers/model-config.js'
import { describeRequest } from '../../src/providers/wire-request.js'

const schema = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
}
const tools = [
  { name: 'weather', description: 'Looks it up', parameters: schema, strict: true },
  { name: 'time', parameters: schema },
]
const conversation = [
  { role: 'system', content: 'Be brief.' },
  { role: 'developer', content: 'Use tools.' },
  { role: 'user', content: 'Weather and time?' },
  {
    role: 'assistant',
    content: '',
    toolCalls: [
      { name: 'weather', arguments: { city: 'Oslo' } },
      { name: 'time', arguments: {} },
    ],
  },
  { role: 'tool', content: 'Rain' },
  { role: 'tool', content: 'Noon' },
  { role: 'assistant', content: 'Rain at noon.' },
  { role: 'user', content: 'Thanks' },
]

function bodyOf(config) {
  const model = { ...resolveModel({ 'max-tokens': 50, ...config }, {}), tools, schema }
  return describeRequest({ kind: 'model', model, messages: conversation }).body
}

/** The lines of `source` that do not compile. */
function linesWithTypeErrors(source) {
  const file = join(fileURLToPath(new URL('.', import.meta.url)), 'bodies.ts').replaceAll('\\', '/')
  const options = {
    strict: true,
    skipLibCheck: true,
    types: [],
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2022.d.ts'],
  }
  const host = ts.createCompilerHost(options)
  const program = ts.createProgram([file], options, {
    ...host,
    getSourceFile: (name, version) =>
      name === file ? ts.createSourceFile(name, source, version) : host.getSourceFile(name, version),
  })
  const sourceFile = program.getSourceFile(file)
  return program.getSemanticDiagnostics(sourceFile).map(({ start, messageText }) => ({
    line: source.split('\n')[sourceFile.getLineAndCharacterOfPosition(start).line],
    message: ts.flattenDiagnosticMessageText(messageText, '\n'),
  }))
}

test("request bodies have the types that the vendors' SDKs declare", () => {
  const embedding = describeRequest({ kind: 'embedding', model: resolveModel('openai:e', {}), input: 'a' }).body
  const bodies = [false, true].flatMap((stream) => [
    ['OpenAI.ChatCompletionCreateParams', bodyOf({ id: 'openai:gpt-5', stream })],
    ['OpenAI.Responses.ResponseCreateParams', bodyOf({ id: 'openai:gpt-5', api: 'responses', stream })],
    ['Anthropic.MessageCreateParams', bodyOf({ id: 'anthropic:c', stream })],
  ])
  const control = ['Anthropic.MessageCreateParams', { ...bodyOf({ id: 'anthropic:c' }), misspelt: 1 }]
  const lines = [...bodies, ['OpenAI.EmbeddingCreateParams', embedding], control].map(
    ([type, body], n) => `export const body${n}: ${type} = ${JSON.stringify(body)}`,
  )
  const imports = ["import type OpenAI from 'openai'", "import type Anthropic from '@anthropic-ai/sdk'"]
  expect(linesWithTypeErrors([...imports, ...lines].join('\n'))).toEqual([
    { line: lines.at(-1), message: expect.stringContaining('misspelt') },
  ])
})

test('ties tool results to their calls in order', () => {
  const chat = bodyOf({ id: 'openai:m' }).messages
  const ids = chat[3].tool_calls.map((call) => call.id)
  expect(new Set(ids).size).toBe(2)
  expect([chat[4].tool_call_id, chat[5].tool_call_id]).toEqual(ids)

  const { system, messages } = bodyOf({ id: 'anthropic:c' })
  expect(system).toBe('Be brief.\n\nUse tools.')
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant', 'user'])
  expect(messages[2].content.map((block) => block.tool_use_id)).toEqual(messages[1].content.map(({ id }) => id))
})

test('a schema leaves the parameters beside it in place', () => {
  expect(bodyOf({ id: 'anthropic:c', params: { output_config: { effort: 'low' } } }).output_config).toEqual({
    effort: 'low',
    format: { type: 'json_schema', schema },
  })
  const { text } = bodyOf({ id: 'openai:m', api: 'responses', params: { text: { verbosity: 'low' } } })
  expect(text).toMatchObject({ verbosity: 'low', format: { schema } })
})

test('marks a written tool call as unsigned, for Gemini alone', () => {
  const extraOf = (id) => bodyOf({ id }).messages[3].tool_calls[0].extra_content
  expect(extraOf('gemini:g')).toEqual({ google: { thought_signature: 'skip_thought_signature_validator' } })
  expect(extraOf('openai:m')).toBeUndefined()
})

test("streams Anthropic's long replies, as its SDK demands", () => {
  expect(bodyOf({ id: 'anthropic:c', 'max-tokens': 21_333 }).stream).toBeUndefined()
  expect(bodyOf({ id: 'anthropic:c', 'max-tokens': 21_334 }).stream).toBe(true)
  expect(bodyOf({ id: 'anthropic:c', params: { max_tokens: 64_000 } }).stream).toBe(true)
})
