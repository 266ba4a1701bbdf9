// A tool loop on each vendor's own client. `base` is an address in code; without it the client reads its variable.
import { createAnthropic } from '@ai-sdk/anthropic'
import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { createOpenAI } from '@ai-sdk/openai'
import Anthropic from '@anthropic-ai/sdk'
import { GoogleGenAI } from '@google/genai'
import { generateText, jsonSchema, stepCountIs, streamText } from 'ai'
import OpenAI from 'openai'

const model = 'test-model'
const parameters = { type: 'object', properties: { word: { type: 'string' } } }
const shout = ({ word }) => `SHOUTED ${word.toUpperCase()}`

async function chat(content, stream, base) {
  const { completions } = new OpenAI({ baseURL: base && `${base}/v1` }).chat
  const tools = [{ type: 'function', function: { name: 'shout', parameters, parse: JSON.parse, function: shout } }]
  return completions.runTools({ model, stream, tools, messages: [{ role: 'user', content }] }).finalContent()
}

async function responses(content, stream, base) {
  const client = new OpenAI({ baseURL: base && `${base}/v1` })
  const input = [{ role: 'user', content }]
  const body = { model, input, tools: [{ type: 'function', name: 'shout', parameters }] }
  const ask = () => (stream ? client.responses.stream(body).finalResponse() : client.responses.create(body))
  const { output } = await ask()
  const { call_id, arguments: given } = output.at(-1)
  input.push(...output, { type: 'function_call_output', call_id, output: shout(JSON.parse(given)) })
  return (await ask()).output.at(-1).content[0].text
}

async function embeddings(input, _, base) {
  const { data } = await new OpenAI({ baseURL: base && `${base}/v1` }).embeddings.create({ model, input })
  return String(data[0].embedding)
}

async function anthropic(content, stream, baseURL) {
  const client = new Anthropic({ baseURL })
  const messages = [{ role: 'user', content }]
  const body = { model, max_tokens: 99, messages, tools: [{ name: 'shout', input_schema: parameters }] }
  const ask = () => (stream ? client.messages.stream(body).finalMessage() : client.messages.create(body))
  const { content: blocks } = await ask()
  const result = { type: 'tool_result', tool_use_id: blocks.at(-1).id, content: shout(blocks.at(-1).input) }
  messages.push({ role: 'assistant', content: blocks }, { role: 'user', content: [result] })
  return (await ask()).content.at(-1).text
}

async function gemini(content, stream, baseUrl) {
  const config = { tools: [{ functionDeclarations: [{ name: 'shout', parameters: structuredClone(parameters) }] }] }
  const session = new GoogleGenAI(baseUrl ? { httpOptions: { baseUrl } } : {}).chats.create({ model, config })
  async function ask(message) {
    if (!stream) return [await session.sendMessage({ message })]
    const chunks = []
    for await (const chunk of await session.sendMessageStream({ message })) chunks.push(chunk)
    return chunks
  }
  const [{ functionCalls }] = await ask(content)
  const chunks = await ask({ functionResponse: { name: 'shout', response: { said: shout(functionCalls[0].args) } } })
  return chunks.map(({ text }) => text).join('')
}

const vercel = (create, variable) => async (prompt, stream, base) => {
  const provider = create({
    baseURL: base ? `${base}/v1` : variable && process.env[variable],
    apiKey: process.env.OPENAI_API_KEY,
  })
  const tools = { shout: { inputSchema: jsonSchema(parameters), execute: shout } }
  const providerOptions = { openai: { store: false } }
  const settings = { model: provider(model), prompt, tools, providerOptions, stopWhen: stepCountIs(3) }
  return stream ? streamText(settings) : generateText(settings)
}

const CLIENTS = {
  chat,
  responses,
  embeddings,
  anthropic,
  gemini,
  'ai-openai': vercel(createOpenAI),
  'ai-anthropic': vercel(createAnthropic),
  'ai-google': vercel(createGoogleGenerativeAI, 'GOOGLE_GEMINI_BASE_URL'),
}

export default ({ client, word, stream, base }) => CLIENTS[client](word, stream, base)
