import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto'
import type { Request } from '../core/request.js'
import type { Secrets } from '../secrets/mask.js'

// Nothing can fill in a text that only has a token's shape, so it is kept, encrypted with the model's API key. Whoever
// has that key could have asked the model themselves.

export const LOCKED = '!'
/** A shorter key may be a chosen password, which the stored text would let anyone guess at. */
const SHORTEST_KEY = 20
const [NONCE_BYTES, TAG_BYTES] = [12, 16]

/** Undefined for a target, and for a model without a long key. */
function keyFor(request: Request, named: Secrets['named']): Buffer | undefined {
  const name = `${'model' in request ? request.model.apiKeyEnv : ''}#0`
  // The environment's own comes last, after those of `.env` files.
  const [, apiKey = ''] = [...named].findLast(([variable]) => variable.split(' ').at(-1) === name) ?? []
  return apiKey.length < SHORTEST_KEY ? undefined : createHmac('sha256', apiKey).update('promptgate token').digest()
}

/** The same each time, so that an answer that is sealed again is not stored again. */
export function lock(token: string, request: Request, named: Secrets['named']): string | undefined {
  const key = keyFor(request, named)
  if (!key) return undefined
  const nonce = createHmac('sha256', key).update(token).digest().subarray(0, NONCE_BYTES)
  const cipher = createCipheriv('aes-256-gcm', key, nonce)
  const body = Buffer.concat([cipher.update(token), cipher.final()])
  return LOCKED + Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('hex')
}

/** Undefined under another key. */
export function unlock(name: string, request: Request, named: Secrets['named']): string | undefined {
  const key = keyFor(request, named)
  if (!key) return undefined
  const bytes = Buffer.from(name.slice(LOCKED.length), 'hex')
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_BYTES))
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES))
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString()
  } catch {
    return undefined
  }
}
