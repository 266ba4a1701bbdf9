import { EXIT_CODES } from '../commands/exit-code.js'
import { init } from '../commands/init.js'
import type { Context } from './context.js'

export async function initCommand(
  { cwd, env, terminal }: Context,
  flags: { model: string; uses?: string },
): Promise<number> {
  const { written, kept, keyVariable } = await init({ cwd, env, ...flags })
  const steps = [
    `${keyVariable ? `Set ${keyVariable}, then run` : 'Run'} "promptgate run" to score the cases here.`,
    ...(keyVariable ? [`Add ${keyVariable} to the repository's Actions secrets.`] : []),
    'Commit these files and push them to the default branch, which stores the first baseline.',
    'Change a prompt in a pull request, or try it here with "promptgate check".',
  ]
  terminal.say(
    [
      ...written.map((path) => `Wrote ${path}`),
      ...kept.map((path) => `Kept your ${path}`),
      '\nNext:',
      ...steps.map((step, index) => `${index + 1}. ${step}`),
    ].join('\n'),
  )
  return EXIT_CODES.pass
}
