import type { Environment } from './environment.js'

export type Mask = (text: string) => string

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i
// Short values and plain words ("postgres", "placeholder") also occur in honest answers, where masking changes a score.
const SECRET_VALUE = /^(?=.*[^a-z])[^\s/]\S{11,}$/

/** Replaces the credentials of this environment, and of the variables named in `keyVariables`, with `***`. */
export function createMask(env: Environment, keyVariables: readonly string[] = []): Mask {
  const secrets = Object.entries(env)
    .filter(([name]) => SECRET_NAME.test(name) || keyVariables.includes(name))
    .map(([, value = '']) => value.trim())
    .filter((value) => SECRET_VALUE.test(value))
    .flatMap((value) => [...new Set([value, JSON.stringify(value).slice(1, -1)])])
  return maskOf(secrets)
}

/** The longest goes first, since one secret may hold another. */
export function maskOf(secrets: readonly string[]): Mask {
  const ordered = secrets.toSorted((a, b) => b.length - a.length)
  // Nearly every text holds none, which `includes` tells several times sooner.
  const hide = (text: string, secret: string) => (text.includes(secret) ? text.replaceAll(secret, '***') : text)
  return (text) => ordered.reduce(hide, text)
}
