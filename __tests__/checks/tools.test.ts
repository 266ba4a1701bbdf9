import { expect, test } from 'vitest'
import { bind, finding, stepOf } from './scoring.js'

test.each(['tool-call', 'not-tool-call'])('%s refuses a tool that the suite does not offer', (type) => {
  expect(() => bind({ [type]: 'trak' }, { tools: ['track'] })).toThrow('offers a tool "trak". Did you mean "track"?')
  expect(() => bind({ [type]: 'track' }, { tools: [] })).toThrow('Give it "tools".')
  expect(bind({ [type]: 'track' }, { tools: ['track'] }).name).toBe(type)
})

const parameters = { type: 'object', properties: { order: { type: 'number' } }, required: ['order'] }
const good = { name: 'track', arguments: { order: 7 } }

test.each([
  [[good], true, 'makes valid tool calls'],
  [[], false, 'calls no tool'],
  [[good, { name: 'trak', arguments: {} }], false, 'calls `trak`, which is not offered'],
  [[{ name: 'track', arguments: { order: '7' } }], false, 'does not fit the schema at `order`'],
  [[{ name: 'track', arguments: '{"order' }], false, 'with broken JSON'],
])('valid-tool-calls on %j', async (toolCalls, passed, reason) => {
  const step = stepOf({ text: 'Done', toolCalls })
  step.request.model = { params: {}, tools: [{ name: 'track', parameters }] }
  const found = await finding('valid-tool-calls', '', { steps: [step] })
  expect(found).toMatchObject({ passed, reason: expect.stringContaining(reason) })
})
