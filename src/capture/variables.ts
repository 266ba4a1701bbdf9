import { spawnSync } from 'node:child_process'
import type { Environment } from '../core/environment.js'
import { trustingFlags } from '../git/root.js'
import { readVariable } from '../providers/vendors.js'

/** Stands in for a key, so that a client starts and its calls can be replayed. It is never sent on. */
export const NO_KEY = 'promptgate-no-key'

/** What clients read for their address, and where they go without it. */
const BASE_URLS: Record<string, string | undefined> = {
  OPENAI_BASE_URL: 'https://api.openai.com/v1',
  ANTHROPIC_BASE_URL: 'https://api.anthropic.com',
  GOOGLE_GEMINI_BASE_URL: 'https://generativelanguage.googleapis.com',
  OPENAI_API_BASE: undefined,
  ANTHROPIC_API_BASE: undefined,
  ANTHROPIC_API_URL: undefined,
  GEMINI_API_BASE: undefined,
  GOOGLE_VERTEX_BASE_URL: undefined,
  OPENROUTER_BASE_URL: undefined,
  AZURE_OPENAI_ENDPOINT: undefined,
}

/** In a fork's run, every secret arrives empty. Where some key is set, an empty one may be how the code picks a vendor. */
export function standInKeys(env: Environment): Environment {
  const keys = Object.keys(env).filter((name) => name.endsWith('_API_KEY') && env[name] !== undefined)
  return keys.some((name) => readVariable(env, name)) ? {} : Object.fromEntries(keys.map((name) => [name, NO_KEY]))
}

/** The servers that the base-URL variables name. */
export const namedUrls = (env: Environment): URL[] =>
  Object.keys(BASE_URLS).flatMap((name) => URL.parse(readVariable(env, name) ?? '') ?? [])

export function withoutProxy(env: Environment): Environment {
  if (!Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name) && env[name])) return {}
  const exempt = [env.no_proxy ?? env.NO_PROXY, '127.0.0.1'].filter(Boolean).join()
  return exempt.startsWith('*,') ? {} : { no_proxy: exempt, NO_PROXY: exempt }
}

/** Code that names a variable may have a default of its own for it, and a `.env` file yields to one that is set. */
function mentionedIn(folder: string): (name: string) => boolean {
  const names = Object.keys(BASE_URLS).flatMap((name) => ['-e', name])
  const searches = [
    ['--', ':!*.md'],
    ['--no-exclude-standard', '--', ':(glob)**/.env*'],
  ].map((where) =>
    spawnSync('git', [...trustingFlags(folder), 'grep', '--untracked', '-IohF', ...names, ...where], {
      cwd: folder,
      encoding: 'utf8',
    }),
  )
  // Where the search failed, any name may be there.
  return (name) => searches.some(({ status, stdout }) => (status === 0 ? stdout.includes(name) : status !== 1))
}

/** Each base-URL variable with the address that the application means by it. One that cannot be known is left out. */
export function meantAddresses(env: Environment, folder: string): [name: string, url: URL][] {
  const isMentioned = mentionedIn(folder)
  const names = Object.keys(BASE_URLS)
  return names.flatMap((name): [string, URL][] => {
    const family = names.filter((other) => other.includes(/OPENAI_|ANTHROPIC|GEMINI|$/.exec(name)?.[0] ?? ''))
    const isUsual = !family.some((other) => readVariable(env, other) || isMentioned(other))
    const url = URL.parse(readVariable(env, name) ?? (isUsual ? BASE_URLS[name] : undefined) ?? '')
    return url && /^https?:$/.test(url.protocol) && !url.username && !url.search ? [[name, url]] : []
  })
}
