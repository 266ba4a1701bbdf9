// Jest's own test runner, which also tells the hooks which test is running.

const { realpathSync } = require('node:fs')
const { dirname } = require('node:path')

const hooks = require('node:http')[Symbol.for('promptgate')] ?? {}

const titlesOf = (block) => (block.parent ? [...titlesOf(block.parent), block.name] : [])

module.exports = (globalConfig, config, environment, runtime, testPath, ...rest) => {
  const own = environment.handleTestEvent?.bind(environment)
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'test_start' && !event.test.concurrent)
      hooks.running = `${testPath}::${titlesOf(event.test).filter(Boolean).join(' ')}`
    if (/^test_(done|skip|todo)$/.test(event.name)) hooks.running = undefined
    return own?.(event, state)
  }
  const circus = require(
    require.resolve('jest-circus/runner', { paths: [dirname(realpathSync(process.argv[1])), config.rootDir] }),
  )
  return (circus.default ?? circus)(globalConfig, config, environment, runtime, testPath, ...rest)
}
