import type { ChildProcess } from 'node:child_process'
import type { Readable, Writable } from 'node:stream'
import type { CallSetting, CodeOptions } from '../../core/code.js'
import { isJsonObject, type Json, parseJson } from '../../text/json.js'
import type { ExecutionContext } from '../processes/execution-context.js'
import type { Program } from '../processes/processes.js'
import { CodeFailure, describeExit, describeTimeout, tail } from '../programs/failure.js'
import { WOULD_RUN_HEAD } from '../programs/head-paths.js'
import {
  REPLY_FD,
  REQUEST_FD,
  readLines,
  TICK_MS,
  type WorkerCode,
  type WorkerReply,
  type WorkerRequest,
} from '../programs/protocol.js'

export const CLOCK_MS = 2 * TICK_MS
/** Importing a large framework takes seconds, however quick its calls are. */
const MIN_LOAD_MS = 30_000
/** Calls that each hold a worker for less than this gain too little from another process. */
export const SLOW_CALL_MS = 5

export interface WorkerCall {
  code: WorkerCode
  /** Equal for equal code. */
  key: string
  args: Json[]
  options: CodeOptions
  setting?: CallSetting
  /** Equal for calls that must go to different workers. */
  question?: string
  /** It runs with no other call: for its owner's sake, or so that the blame is clear after its worker died. */
  alone: boolean
  resolve(value: Json): void
  reject(error: unknown): void
}

interface RunningCall {
  id: number
  call: WorkerCall
  loading: boolean
  /** It has let go of the worker's main thread. */
  waits?: boolean
  started: number
  chargedMs: number
  stderr: string
}

interface WorkerListener {
  free(): void
  loaded(call: WorkerCall): void
  again(call: WorkerCall): void
  unloadable(call: WorkerCall, failure: CodeFailure): void
  gone(): void
}

/** Our side of one worker: its calls, their clocks, and who is to blame when it dies. */
export class WorkerProcess {
  /** It takes no more calls, and is killed once those it has are done. */
  retired = false
  private readonly child: ChildProcess
  private readonly running = new Map<number, RunningCall>()
  private readonly slots = new Map<string, number>()
  /** Code whose calls take less time than the trip there and back, and so are sent without waiting for each other. */
  private readonly quick = new Set<string>()
  private readonly asked = new Set<string | undefined>()
  private lastId = 0
  /** The call that has the worker's main thread. */
  private holder?: RunningCall
  private exclusive = false
  private responded = false
  private silentMs = 0
  /** What went straight to the descriptor: from the runtime, native code or a child process. */
  private stderr = ''

  constructor(
    program: Program,
    private readonly context: ExecutionContext,
    private readonly listener: WorkerListener,
  ) {
    this.child = context.processes.start(program, context, ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'])
    const noteStderr = (text: string) => {
      this.stderr = tail(this.stderr, text)
    }
    this.child.on('error', (error) => noteStderr(error.message))
    this.child.on('close', (code, signal) => this.died(`${describeExit(code, signal)}.`))
    this.child.stderr?.setEncoding('utf8').on('data', noteStderr)
    readLines(this.child.stdio[REPLY_FD] as Readable, (line) => {
      const reply = parseJson(line)
      if (isJsonObject(reply)) this.receive(reply as WorkerReply)
      else context.processes.kill(this.child)
    })
  }

  get loading(): boolean {
    return this.holder?.loading ?? false
  }

  get isIdle(): boolean {
    return this.running.size === 0
  }

  mayRemember({ question }: WorkerCall): boolean {
    return question !== undefined && this.asked.has(question)
  }

  accepts(call: WorkerCall): boolean {
    if (this.retired) return false
    const held = this.holder && !(this.holder.call.key === call.key && this.quick.has(call.key))
    return this.running.size === 0 || !(held || this.exclusive || call.alone)
  }

  send(call: WorkerCall): void {
    const id = ++this.lastId
    this.asked.add(call.question)
    const slot = this.slots.get(call.key)
    const loading = slot === undefined
    if (this.running.size === 0) {
      this.stderr = ''
      this.silentMs = 0
    }
    this.holder = { id, call, loading, started: performance.now(), chargedMs: 0, stderr: '' }
    this.running.set(id, this.holder)
    this.exclusive = call.alone
    const code = loading ? call.code : undefined
    const { threads, fresh, mayChange } = call.options
    const { args, setting } = call
    const request: WorkerRequest = { id, slot: slot ?? id, code, args, setting, threads, fresh, mayChange }
    const requests = this.child.stdio[REQUEST_FD] as Writable
    // Calls that are sent together share one write.
    requests.cork()
    process.nextTick(() => requests.uncork())
    requests.write(`${JSON.stringify(request)}\n`)
  }

  /** Calls that share a blocked worker are not charged for the time, because any one of them may be the cause. */
  tick(): void {
    const { responded } = this
    this.responded = false
    this.silentMs = responded ? 0 : this.silentMs + CLOCK_MS
    if (this.running.size === 0) return
    if (!responded && this.running.size > 1) {
      if ([...this.running.values()].every((running) => this.silentMs > limitOf(running)))
        this.context.processes.kill(this.child)
      return
    }
    // Those behind the first in line have not begun.
    const first = [...this.running.values()].find((running) => !running.waits)
    for (const running of this.running.values()) {
      if (running.waits || running === first) running.chargedMs += CLOCK_MS
      if (running.chargedMs > limitOf(running)) this.timeOut(running)
    }
  }

  retire(): void {
    this.retired = true
    if (this.running.size === 0) this.context.processes.kill(this.child)
  }

  private timeOut(running: RunningCall): void {
    // The code cannot be stopped, so its worker has to go.
    this.retired = true
    this.finish(running)
    this.fail(running, describeTimeout(limitOf(running)))
    this.listener.free()
  }

  private receive(reply: WorkerReply): void {
    // An endless loop can print, so printing is no sign of life.
    if (reply.type !== 'stderr') this.responded = true
    const running = reply.type === 'tick' ? undefined : this.running.get(reply.id)
    if (!running) return
    const { call } = running
    switch (reply.type) {
      case 'stderr':
        running.stderr = tail(running.stderr, reply.text)
        return
      case 'loaded':
        this.slots.set(call.key, running.id)
        Object.assign(running, { loading: false, started: performance.now(), chargedMs: 0 })
        this.listener.loaded(call)
        return
      case 'waiting':
        running.waits = true
        if (this.holder === running) this.holder = undefined
        break
      case 'result':
        this.noteSpeed(running)
        this.finish(running)
        call.options.onTime?.(performance.now() - running.started)
        call.resolve(reply.value ?? null)
        break
      case 'again':
        this.asked.delete(call.question)
        this.finish(running)
        this.listener.again(call)
        break
      case 'threw':
      case 'unusable':
      case 'unloadable':
        this.finish(running)
        this.fail(running, `${{ threw: 'threw ', unusable: 'returned ', unloadable: '' }[reply.type]}${reply.text}`)
    }
    this.listener.free()
  }

  /** A call that is timed, as a target's is, must not stand in line inside the worker. */
  private noteSpeed({ call, started }: RunningCall): void {
    const ms = performance.now() - started
    if (ms > CLOCK_MS) this.quick.delete(call.key)
    else if (ms < SLOW_CALL_MS && !call.options.onTime) this.quick.add(call.key)
  }

  private finish(running: RunningCall): void {
    this.running.delete(running.id)
    if (this.holder === running) this.holder = undefined
    if (this.retired) this.retire()
  }

  private fail({ call, loading, stderr: own }: RunningCall, problem: string): void {
    const stderr = own + this.stderr
    if (loading) this.asked.delete(call.question)
    if (loading)
      this.listener.unloadable(call, new CodeFailure('unavailable', `could not be loaded: ${problem}`, stderr))
    else call.reject(new CodeFailure(problem.includes(WOULD_RUN_HEAD) ? 'unavailable' : 'transient', problem, stderr))
  }

  private died(how: string): void {
    this.retired = true
    for (const running of this.running.values()) {
      if (running.call.alone || this.lastId === 1) this.fail(running, how)
      else this.listener.again({ ...running.call, alone: true })
    }
    this.running.clear()
    this.listener.gone()
  }
}

function limitOf({ call, loading }: RunningCall): number {
  return loading ? Math.max(call.options.timeoutMs, MIN_LOAD_MS) : call.options.timeoutMs
}
