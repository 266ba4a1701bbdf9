import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { isWithin } from '../code/programs/head-paths.js'

const [MOST_FILES, MOST_BYTES] = [10_000, 200 * 2 ** 20]
const LEFT_OUT = /^(\.git|\.promptgate(-python)?|__pycache__)$/
/** Tools keep their caches in the other hidden folders of node_modules. */
const INSTALLED = /^([^.]|\.bin$|\.pnpm$)/

/** Copies a tree, with links to its installed packages. Throws when it is too large. */
export function copyTree(root: string, target: string): void {
  let [files, bytes] = [0, 0]

  function copyFolder(from: string, to: string): void {
    mkdirSync(to)
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, copy] = [join(from, entry.name), join(to, entry.name)]
      if (LEFT_OUT.test(entry.name) || !existsSync(source)) continue
      const [real, stats] = [realpathSync(source), statSync(source)]
      if (entry.name === 'node_modules' && stats.isDirectory()) {
        mkdirSync(copy)
        for (const name of readdirSync(source).filter((name) => INSTALLED.test(name)))
          symlinkSync(join(source, name), join(copy, name), 'junction')
      } else if (existsSync(join(source, 'pyvenv.cfg'))) symlinkSync(real, copy, 'junction')
      else if (entry.isSymbolicLink() && isWithin(root, real)) symlinkSync(target + real.slice(root.length), copy)
      else if (++files > MOST_FILES || bytes + stats.size > MOST_BYTES) throw new Error(`${root} is too large to copy.`)
      else if (stats.isDirectory()) copyFolder(source, copy)
      else if (stats.isFile()) {
        bytes += stats.size
        copyFileSync(source, copy, constants.COPYFILE_FICLONE)
      }
    }
  }
  copyFolder(root, target)
}
