import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readIfThere } from '../support/bundle.js'
import { failureOf } from '../support/failure.js'
import { command, inline, isRunning, runnerOver } from './support.js'

test("a command reads JSON and prints its result, in the config's folder", async () => {
  const { call, folder } = runnerOver({ 'my evals/keep': '' })
  expect(await call(command('echo noise >&2; cat'), [{ text: '$(echo é)' }])).toBe('{"text":"$(echo é)"}')
  expect(await call(command('pwd'), ['x'.repeat(2 ** 20)], { folder: 'my evals' })).toBe(join(folder, 'my evals'))
  expect(await call(command("printf '<%s>'", { argv: true }), ['a "b"; $HOME', { c: 1 }])).toBe(
    '<a "b"; $HOME><{"c":1}>',
  )
})

test.each([
  ['echo why >&2; exit 3', 'transient', 'exited with code 3.\nstderr:\nwhy'],
  ['no-such-program', 'unavailable', 'not found'],
  ['yes', 'transient', 'printed more than the limit of 16 MiB'],
])('%s is an error', async (text, kind, message) => {
  const failure = await failureOf(runnerOver().call(command(text)))
  expect(failure.kind).toBe(kind)
  expect(failure.message).toContain(message)
})

test('a hang ends the command and all that it started', async () => {
  const failure = await failureOf(runnerOver().call(command('sleep 100 & echo $! >&2; wait'), [], { timeoutMs: 500 }))
  expect(failure.message).toContain('did not finish within 0.5 s')
  await expect.poll(() => isRunning(failure.message.match(/\d+$/)[0])).toBe(false)
})

test('a command that leaves something running still answers', async () => {
  const pid = await runnerOver().call(command('sleep 100 & echo $!'))
  await expect.poll(() => isRunning(pid)).toBe(false)
})

test.each(['close', 'abort'])('%s cancels calls and ends their processes', async (how) => {
  const { call, folder, runner, controller } = runnerOver()
  const failures = Promise.all([
    failureOf(call(command('sleep 100 & echo $! > command.pid; wait'))),
    failureOf(call(inline('javascript', 'require("fs").writeFileSync("worker.pid", "" + process.pid); for (;;) {}'))),
  ])
  const pids = () => ['command.pid', 'worker.pid'].map((name) => Number(readIfThere(join(folder, name))))
  await expect.poll(() => pids().map(isRunning), { timeout: 20_000 }).toEqual([true, true])
  if (how === 'close') await runner.close()
  else controller.abort()
  expect((await failures).map(({ kind }) => kind)).toEqual(['cancelled', 'cancelled'])
  await expect.poll(() => pids().map(isRunning)).toEqual([false, false])
})
