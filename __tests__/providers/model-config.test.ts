import { expect, test } from 'vitest'
import { ConfigError } from '../../src/core/errors.js'
import { modelSchema, resolveModel } from '../../src/providers/model-config.js'
import { routeTo } from '../../src/providers/route.js'
import { describeRequest } from '../../src/providers/wire-request.js'
import { KEY } from './calling.js'

const describe = (config, env = {}) =>
  describeRequest({ kind: 'model', model: resolveModel(config, env), messages: [] })
const headersOf = (config, env) => routeTo(resolveModel(config, env), env).headers
const bearer = { authorization: `Bearer ${KEY}` }

test.each([
  ['openai:gpt-5', { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: '' }, 'https://api.openai.com/v1/chat/completions', bearer],
  ['anthropic:c', { ANTHROPIC_API_KEY: KEY }, 'https://api.anthropic.com/v1/messages', { 'x-api-key': KEY }],
  [
    'anthropic:c',
    { ANTHROPIC_API_KEY: '', ANTHROPIC_AUTH_TOKEN: KEY, ANTHROPIC_BASE_URL: 'https://gateway.example/a/' },
    'https://gateway.example/a/v1/messages',
    bearer,
  ],
  [
    'azure:d',
    { AZURE_OPENAI_API_KEY: KEY, AZURE_OPENAI_ENDPOINT: 'https://r.openai.azure.com/' },
    'https://r.openai.azure.com/openai/v1/chat/completions',
    { 'api-key': KEY },
  ],
  [
    'gemini:g',
    { GEMINI_API_KEY: `${KEY}\n` },
    'https://generativelanguage.googleapis.com/v1beta/openai/chat/completions',
    bearer,
  ],
  [
    'bedrock:m-1:0',
    { AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_REGION: 'us-west-2' },
    'https://bedrock-runtime.us-west-2.amazonaws.com/openai/v1/chat/completions',
    bearer,
  ],
  ['openrouter:a/b', { OPENROUTER_API_KEY: KEY }, 'https://openrouter.ai/api/v1/chat/completions', bearer],
  ['ollama:q:8b', { OLLAMA_API_KEY: KEY, OLLAMA_HOST: 'box' }, 'http://box:11434/v1/chat/completions', bearer],
])('%s finds its endpoint and key in the usual variables', (id, env, url, header) => {
  expect(describe(id, env)).toMatchObject({ url, body: { model: id.slice(id.indexOf(':') + 1) } })
  expect(headersOf(id, env)).toMatchObject(header)
  expect(JSON.stringify(resolveModel(id, env))).not.toContain(KEY)
})

test("keeps Azure's api-version after the path", () => {
  const url = 'https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21'
  expect(describe({ id: 'azure:d', 'base-url': url }).url).toBe(url)
})

test.each([
  ['https://other.example/v1', false],
  ['https://api.openai.com.other.example/v1', false],
  ['http://api.openai.com/v1', false],
  ['https://eu.api.openai.com/v1', true],
  ['https://gateway.example/team/v1', true],
  ['http://localhost:4000/v1', true],
])('the usual key goes to the base-url %s: %s', (url, sent) => {
  const env = { OPENAI_API_KEY: KEY, OPENAI_ORG_ID: 'org-1', OPENAI_BASE_URL: 'https://gateway.example/v1' }
  const headers = headersOf({ id: 'openai:m', 'base-url': url }, env)
  expect(['authorization' in headers, 'openai-organization' in headers]).toEqual([sent, sent])
})

test('a key and headers that the config names go to any host', () => {
  const config = {
    id: 'openai:m',
    'base-url': 'https://other.example/v1',
    'api-key-env': 'A',
    'headers-env': { 'X-Team': 'B' },
  }
  expect(headersOf(config, { A: KEY, B: 'blue' })).toMatchObject({ ...bearer, 'x-team': 'blue' })
})

test.each([
  ['openai:m', { OPENAI_API_KEY: '' }, 'OPENAI_API_KEY'],
  ['openai:m', { OPENAI_API_KEY: 'two\nlines' }, 'line break'],
  ['gemini:m', {}, 'GOOGLE_API_KEY or GEMINI_API_KEY'],
  ['azure:m', {}, 'AZURE_OPENAI_ENDPOINT'],
  ['bedrock:m', {}, 'AWS_REGION'],
  [{ id: 'openai:m', 'base-url': 'http://localhost:1', 'api-key-env': 'MINE' }, {}, 'MINE'],
])('%j resolves without its variables, and is then unavailable', (config, env, named) => {
  const model = resolveModel(config, env)
  expect(() => routeTo(model, env)).toThrow(
    expect.objectContaining({ kind: 'unavailable', message: expect.stringContaining(named) }),
  )
})

test.each([
  ['gpt-4o', /provider:model/],
  ['antropic:c', /Did you mean "anthropic"/],
  ['constructor:c', /unknown provider/],
  [{ id: 'openai:m', 'base-url': 'localhost:8000' }, /starts with https/],
  [{ id: 'openai:m', 'base-url': `https://me:${KEY}@host.example` }, /^(?!.*sk-test).*no user name/],
  [{ id: 'openai:m', 'base-url': `https://host.example/?key=${KEY}` }, /^(?!.*sk-test).*no user name/],
  [{ id: 'openai:m', params: { stream: true } }, /cannot hold "stream"/],
])('refuses %j', (config, message) => {
  expect(() => resolveModel(config, {})).toThrow(ConfigError)
  expect(() => resolveModel(config, {})).toThrow(message)
})

test('refuses a key pasted in place of its variable', () => {
  expect(modelSchema.safeParse({ id: 'openai:m', 'api-key-env': KEY }).success).toBe(false)
  expect(modelSchema.safeParse({ id: 'openai:m', 'api-key-env': 'MY_KEY' }).success).toBe(true)
})

test.each([
  [{ id: 'openai:o3' }, 'max_completion_tokens'],
  [{ id: 'openai:ft:gpt-4o:team::1' }, 'max_completion_tokens'],
  [{ id: 'azure:mine' }, 'max_completion_tokens'],
  [{ id: 'openai:gpt-oss:20b', 'base-url': 'http://localhost:11434/v1' }, 'max_tokens'],
  [{ id: 'ollama:llama3' }, 'max_tokens'],
  [{ id: 'anthropic:c' }, 'max_tokens'],
  [{ id: 'openai:o3', api: 'responses' }, 'max_output_tokens'],
])('%j is sent %s, and no sampling parameter', (config, name) => {
  const { model, messages, input, store, ...rest } = describe({ ...config, 'max-tokens': 7 }).body
  expect(rest).toEqual({ [name]: 7 })
})
