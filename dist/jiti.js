export { createJiti } from './jiti/lib/jiti.mjs'
