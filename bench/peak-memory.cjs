// Preloaded into each measured process. Writes its peak memory, in KiB, to file descriptor 3.
const { readFileSync, writeSync } = require('node:fs')

// On Linux, maxRSS starts from the parent's size.
const peak = () =>
  process.platform === 'linux'
    ? /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]
    : process.resourceUsage().maxRSS

if (require('node:worker_threads').isMainThread) process.on('exit', () => writeSync(3, `${peak()}\n`))
