import { existsSync } from 'node:fs'
import { join, sep } from 'node:path'
import type { Environment } from '../../core/environment.js'
import { programPath } from './program-path.js'

// python/promptgate_redirect.py has the same rules, names and phrase.

/** In the message of a base's failure, it marks a checkout that was stopped from loading the work tree's code. */
export const WOULD_RUN_HEAD = "would run the head's code on the base side"

/** The real, absolute paths of the work tree and of the base's temporary checkout. */
export interface SideFolders {
  head: string
  base: string
}

export function wouldRunHead(path: string): Error {
  return new Error(`Loading ${path} ${WOULD_RUN_HEAD}, and the base's own version cannot be loaded in its place.`)
}

export function redirectionVariables({ head, base }: SideFolders): Environment {
  return { PROMPTGATE_HEAD_FOLDER: head, PROMPTGATE_BASE_FOLDER: base }
}

/** Undefined on the head's side. */
export function redirectionOf(env: Environment): SideFolders | undefined {
  const { PROMPTGATE_HEAD_FOLDER: head, PROMPTGATE_BASE_FOLDER: base } = env
  return head && base ? { head, base } : undefined
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder + sep)
}

/** Where the base has this path of the head's. Installed packages, and all outside the head, stay where they are. */
export function toBase(path: string, { head, base }: SideFolders): string {
  const ours = programPath('.')
  if (!isWithin(head, path) || isWithin(base, path) || isWithin(ours, path)) return path
  let folder = head
  for (const name of path.slice(head.length + 1).split(sep)) {
    folder = join(folder, name)
    if (name === 'node_modules' || name === 'site-packages' || isPythonEnvironment(folder)) return path
  }
  return base + path.slice(head.length)
}

/** Where the head has this path of the base's. */
export function toHead(path: string, { head, base }: SideFolders): string {
  return isWithin(base, path) ? head + path.slice(base.length) : path
}

function isPythonEnvironment(folder: string): boolean {
  return existsSync(join(folder, 'pyvenv.cfg')) || existsSync(join(folder, 'conda-meta'))
}
