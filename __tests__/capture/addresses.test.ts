import { expect, test } from 'vitest'
import { mayServeRepository, reroutedPattern } from '../../src/capture/addresses.js'

test.each([
  ['https://api.openai.com', {}, false],
  ['https://api.groq.com', {}, false],
  ['https://europe-west4-aiplatform.googleapis.com', {}, false],
  ['https://gateway.shop.invalid', { OPENAI_API_BASE: 'https://gateway.shop.invalid/v1' }, false],
  ['https://gateway.shop.invalid', {}, true],
  ['https://shop-git-main.vercel.app', {}, true],
])('%s with %j may be the application: %s', (address, env, expected) => {
  expect(mayServeRepository(new URL(address), env, [])).toBe(expected)
})

test.each([
  ['https://shop.invalid/api/chat', false],
  ['https://api.openai.com/v1/responses', true],
  ['https://gateway.invalid/v1beta/models/m:generateContent', true],
  ['https://gateway.invalid/openai/deployments/m/chat/completions', true],
])('a POST to %s whose body names no model is rerouted: %s', (address, expected) => {
  expect(new RegExp(reroutedPattern({})).test(`POST ${address} own`)).toBe(expected)
})
