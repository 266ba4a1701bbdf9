import { dirname } from 'node:path'
import { createJiti } from 'jiti'
import { redirectionOf, toBase, wouldRunHead } from './head-paths.js'

type Jiti = ReturnType<typeof createJiti>

/** Loads a file the way TypeScript runners do, alike on every version of Node. */
export function importCompiled(path: string): Promise<unknown> {
  // Its cache on disk would be written into the user's node_modules.
  const options = { fsCache: false, jsx: true, interopDefault: true }
  const sides = redirectionOf(process.env)
  const compiler = createJiti(path, options)
  const transform: Jiti['options']['transform'] = (file) => {
    // jiti reads what it compiles by itself, out of sight of the hooks that redirect Node's imports.
    if (sides && file.filename && toBase(file.filename, sides) !== file.filename) throw wouldRunHead(file.filename)
    return compiler.options.transform?.(file) ?? { code: file.source }
  }
  const alias = sides && { [sides.head]: sides.base }
  return createJiti(path, { ...options, tsconfigPaths: dirname(path), alias, transform }).import(path)
}
