import { resolveHook } from './index.js'
export const resolve = await resolveHook()
