import { syncBuiltinESMExports } from 'node:module'
import { rerouteCalls } from './node-capture.js'
import { traceProcess } from './node-trace.js'

// Every Node process of a target loads this first, through NODE_OPTIONS. It is bundled apart, to start quickly.

if (process.env.PROMPTGATE_TRACE) traceProcess(process.env.PROMPTGATE_TRACE)
rerouteCalls()
syncBuiltinESMExports()
