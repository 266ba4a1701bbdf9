import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['__tests__/real/**/*.test.ts'],
    fileParallelism: false,
    testTimeout: 600_000,
    hookTimeout: 300_000,
  },
})
