import type { Files } from '../core/files.js'

/** These files, as if they held a config whose one suite is this harness. Both sides of a check get the same. */
export function withCommandConfig(files: Files, configPath: string, command: string | undefined): Files {
  if (command === undefined) return files
  const config = Buffer.from(JSON.stringify({ suites: { evals: { harness: { command } } } }))
  return { ...files, read: (path) => (path === configPath ? config : files.read(path)) }
}
