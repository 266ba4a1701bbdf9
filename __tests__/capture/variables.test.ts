import { expect, test } from 'vitest'
import { meantAddresses, standInKeys } from '../../src/capture/variables.js'
import { temporaryRepository } from '../support/project.js'

test.each([
  [{ 'README.md': 'OPENAI_BASE_URL' }, {}, 'https://api.openai.com/v1'],
  [{ 'main.go': 'getenv("OPENAI_BASE_URL", gateway)' }, {}, undefined],
  [{ '.gitignore': '.env', 'evals/.env': 'OPENAI_API_BASE=https://gateway.invalid' }, {}, undefined],
  [{}, { OPENAI_API_BASE: 'https://gateway.invalid/' }, undefined],
  [{ 'main.go': 'OPENAI_BASE_URL' }, { OPENAI_BASE_URL: 'https://gateway.invalid/' }, 'https://gateway.invalid/'],
])('with the files %j and the variables %j, OPENAI_BASE_URL stands for %s', (files, env, meant) => {
  const addresses = new Map(meantAddresses(env, temporaryRepository(files).folder))
  expect(addresses.get('OPENAI_BASE_URL')?.href).toBe(meant)
})

test('an empty key gets a stand-in only when no key is set', () => {
  expect(Object.keys(standInKeys({ OPENAI_API_KEY: '', OTHER: '' }))).toEqual(['OPENAI_API_KEY'])
  expect(standInKeys({ OPENAI_API_KEY: '', ANTHROPIC_API_KEY: 'set' })).toEqual({})
})
