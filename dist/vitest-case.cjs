// Every Node process under vitest loads this after the hooks, and tells them which test is running.

const hooks = require('node:http')[Symbol.for('promptgate')]

const titlesOf = (task) => (task && !task.filepath ? [...titlesOf(task.suite), task.name] : [])

function running() {
  const { current, filepath } = globalThis.__vitest_worker__ ?? {}
  // Of tests that overlap, this is only the last to start.
  if (!current || current.type === 'suite' || current.concurrent || current.result?.state !== 'run') return undefined
  return `${filepath}::${titlesOf(current).filter(Boolean).join(' ')}`
}

if (hooks) Object.defineProperty(hooks, 'running', { get: running })
