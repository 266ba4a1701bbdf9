import { existsSync, readdirSync, readlinkSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** Empty where there is no /proc. */
function processesIn(folder) {
  const ids = existsSync('/proc/self/cwd') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : []
  return ids.filter((id) => {
    try {
      return `${readlinkSync(`/proc/${id}/cwd`)}/`.startsWith(`${folder}/`)
    } catch {
      return false
    }
  })
}

/** The processes that still work in `folder`, once those that were told to stop have had time to. */
export async function strayProcesses(folder) {
  for (let tries = 0; tries < 60 && processesIn(folder).length > 0; tries++) await sleep(50)
  return processesIn(folder)
}

export const STACK_TRACE = /^\s+at .+:\d+:\d+\)?$|node:internal/m
