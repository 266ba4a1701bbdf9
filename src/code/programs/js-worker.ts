import { AsyncLocalStorage } from 'node:async_hooks'
import { writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import { inspect } from 'node:util'
import { messageOf } from '../../core/errors.js'
import { CASE_HOOKS, type CaseHooks } from './case-hooks.js'
import { tail } from './failure.js'
import { loadFunction, type UserFunction } from './js-loader.js'
import { asJson, settled } from './js-values.js'
import { programPath } from './program-path.js'
import {
  MAX_RESULT_BYTES,
  REPLY_FD,
  REQUEST_FD,
  RESULT_TOO_LARGE,
  readLines,
  TICK_MS,
  type WorkerReply,
  type WorkerRequest,
} from './protocol.js'
import type { NativeImport } from './typescript.js'

/** The JavaScript worker's entry: runs the user's functions until its requests end. */
export function serveCalls(nativeImport: NativeImport): void {
  const functions = new Map<number, UserFunction>()
  const unfinished = new Set<number>()
  const currentCall = new AsyncLocalStorage<number>()
  const hooks: CaseHooks = Reflect.get(globalThis, CASE_HOOKS) ?? { calling: new AsyncLocalStorage() }

  async function serve({ id, slot, code, args, setting, mayChange = -1 }: WorkerRequest): Promise<void> {
    // A key that the code has loaded for itself since then stays.
    if (setting && !process.env.PROMPTGATE_CAPTURE) Object.assign(process.env, setting.variables)
    try {
      if (code) {
        // Not by context, which a queue that the code starts now would keep for every case.
        hooks.running = setting?.loading ?? ''
        functions.set(slot, await loadFunction(code, nativeImport))
        send({ type: 'loaded', id })
      }
    } catch (error) {
      return send({ type: 'unloadable', id, text: describe(error) })
    } finally {
      if (code) hooks.running = undefined
    }
    // Most checks are done before this fires, which spares them a message.
    const waiting = setImmediate(send, { type: 'waiting', id })
    try {
      const call = async () => settled((await functions.get(slot)?.(...args)) ?? args[mayChange])
      sendResult(id, await hooks.calling.run(setting?.calling ?? '', call))
    } catch (error) {
      send({ type: 'threw', id, text: describe(error) })
    }
    clearImmediate(waiting)
  }

  // A throw in a timer, or a promise that nobody awaits, fails the call that started it if that is still running.
  process.on('uncaughtException', (error) => {
    const id = currentCall.getStore()
    if (id !== undefined) return send({ type: 'threw', id, text: describe(error) })
    writeFileSync(2, describe(error))
    process.exit(1)
  })

  const writeStderr = process.stderr.write.bind(process.stderr)
  process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const id = currentCall.getStore()
    const owned = id !== undefined && unfinished.has(id)
    if (owned) send({ type: 'stderr', id, text: tail('', Buffer.from(chunk).toString()) })
    return Reflect.apply(writeStderr, undefined, [owned ? '' : chunk, ...rest])
  }

  setInterval(() => unfinished.size > 0 && send({ type: 'tick' }), TICK_MS)
  const requests = new Socket({ fd: REQUEST_FD, readable: true, writable: false }).on('close', () => process.exit())
  readLines(requests, (line) => {
    const request: WorkerRequest = JSON.parse(line)
    unfinished.add(request.id)
    currentCall.run(request.id, serve, request).finally(() => unfinished.delete(request.id))
  })
}

/** Synchronous, so that it arrives even if the next statement never returns. */
function send(reply: WorkerReply): void {
  writeFileSync(REPLY_FD, `${JSON.stringify(reply)}\n`)
}

function sendResult(id: number, value: unknown): void {
  let line: string
  try {
    line = JSON.stringify({ type: 'result', id, value }, asJson)
  } catch (error) {
    send({ type: 'unusable', id, text: `a value that is not text or JSON: ${messageOf(error)}` })
    return
  }
  if (Buffer.byteLength(line) > MAX_RESULT_BYTES) send({ type: 'unusable', id, text: RESULT_TOO_LARGE })
  else writeFileSync(REPLY_FD, `${line}\n`)
}

/** The error with its causes, and only the user's own stack frames. */
function describe(error: unknown): string {
  const ours = programPath('.')
  return inspect(error, { depth: 2 })
    .split('\n')
    .filter((line) => !(/^\s+at /.test(line) && (line.includes('node:') || line.includes(ours))))
    .join('\n')
    .slice(0, 8000)
}
