import type { Capture } from '../capture/capture.js'
import { unseenBy } from '../capture/target-calls.js'
import { redirectionOf } from '../code/programs/head-paths.js'
import { startsOnlyHooked } from '../code/tracing/hooks.js'
import { isModelServer } from '../code/tracing/servers.js'
import type { Trace } from '../core/code.js'
import type { Environment } from '../core/environment.js'
import type { Ask } from '../core/request.js'
import type { Runner } from './runners.js'

/** The capture of one run's model calls. */
export function runCapture({ label, listsAllCases }: Runner, askFor: (id: string | undefined) => Ask) {
  const callers = new Set<string | undefined>([undefined])
  let opened: { capture: Capture; trace: Trace } | undefined

  return {
    /** Gives the variables for the run. */
    async open(trace: Trace): Promise<Environment> {
      const { openCapture } = await import('../capture/capture.js')
      const folders = [redirectionOf(trace.env)?.head ?? trace.root, trace.root]
      const capture = await openCapture({ env: trace.env, folders, askFor: (id) => callers.add(id) && askFor(id) })
      opened = { capture, trace }
      return { ...capture.environment(), ...(listsAllCases || startsOnlyHooked(label) ? {} : capture.baseUrls()) }
    },
    /** Gives the hosts of the model calls that passed by. */
    async close(): Promise<string[]> {
      if (!opened) return []
      const { capture, trace } = opened
      opened = undefined
      const taken = await Promise.all([...callers].map(capture.take))
      await capture.close()
      for (const address of taken.flatMap(({ passedTo }) => passedTo)) {
        if (!isModelServer(address, trace.env)) trace.note('connect', address)
      }
      return unseenBy(taken, trace)
    },
  }
}
