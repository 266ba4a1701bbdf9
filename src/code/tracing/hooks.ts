import { delimiter } from 'node:path'
import type { Environment } from '../../core/environment.js'
import { programPath } from '../programs/program-path.js'

/** The variables that make every Node and Python process under `env` load our hooks. */
export function hookVariables({ NODE_OPTIONS = '', PYTHONPATH }: Environment): Environment {
  const [preload, python] = [`--require ${JSON.stringify(programPath('hooks.cjs'))}`, programPath('python')]
  return {
    NODE_OPTIONS: NODE_OPTIONS.includes(preload) ? NODE_OPTIONS : `${preload} ${NODE_OPTIONS}`.trim(),
    PYTHONPATH: PYTHONPATH?.includes(python) ? PYTHONPATH : [python, PYTHONPATH].filter(Boolean).join(delimiter),
  }
}

/** A command that sets PYTHONPATH for itself would drop the hooks. */
export function keepingHooks(command: string): string {
  if (process.platform === 'win32') return command
  return command.replace(
    /(?<=^|[\s;&|(])PYTHONPATH=(?=\S)/g,
    (set) => `${set}${JSON.stringify(programPath('python'))}:`,
  )
}

const LEAD_IN = /^\s*(?:(?:\S*\/)?(?:ba)?sh -c |(?:uv|poetry|pdm) run |exec |env |\w+=\S* )*/
/** Those with hooks, and those that their libraries ask about the machine or have compile for them. */
const HARMLESS = /^(node|python[\d.]*|pytest|np[mx]|pnpm|yarn|tsx|cd|esbuild|uname|file|ldconfig|getconf)(\.exe)?$/

/** Whether a command line starts only programs whose hooks report all that they do. */
export function startsOnlyHooked(command: string): boolean {
  if (/python[\d.]* -\w*[EIS]|NODE_OPTIONS=|PYTHONPATH=\s|<\s*["']?\//.test(command)) return false
  // Quoted text is an argument, unless the shell expands it.
  const bare = command.replace(/'[^']*'|"(?:(?!\$\()[^"`])*"/g, (quoted) => quoted.replace(/[^\w/.]/g, ''))
  return bare
    .split(/[;|`(\n]|(?<![<>])&/)
    .map((part) => part.replace(LEAD_IN, '').split(/\s/)[0]?.split(/[/\\]/).at(-1))
    .every((program) => !program || HARMLESS.test(program))
}
