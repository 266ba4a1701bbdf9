import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { calcPrice, waitForUpdate } from '@pydantic/genai-prices'
import { expect, test } from 'vitest'
import { withLazyPrices } from '../../scripts/price-chunk.mjs'
import { temporaryFolder } from '../support/project.js'

test("the bundle's price table prices every model as the library's own does", async () => {
  const folder = dirname(createRequire(import.meta.url).resolve('@pydantic/genai-prices'))
  const source = readFileSync(join(folder, 'index.js'), 'utf8')
  const rewritten = await withLazyPrices(source)
  expect(rewritten.length).toBeLessThan(source.length / 2)
  const lazy = await import(join(temporaryFolder({ 'prices.mjs': rewritten }), 'prices.mjs'))

  const timestamp = new Date()
  const providers = await waitForUpdate()
  const pricesBy = (calculate) =>
    providers.flatMap(({ id: providerId, models }) =>
      models.map(({ id }) => calculate({}, id, { providerId, timestamp })?.model_price),
    )
  const expected = pricesBy(calcPrice)
  expect(expected.filter(Boolean).length).toBeGreaterThan(500)
  expect(pricesBy(lazy.calcPrice)).toEqual(expected)
})
