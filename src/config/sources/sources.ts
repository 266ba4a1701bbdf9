import { posix } from 'node:path'
import { ConfigError } from '../../core/errors.js'
import type { Files } from '../../core/files.js'
import { getOrCreate, once } from '../../primitives/scheduling.js'
import { type Doubt, gatherDoubts } from './doubts.js'
import { parseJsonText } from './json-text.js'
import { decodeText } from './text.js'
import { type Document, parseYaml } from './yaml.js'

export interface Source {
  /** Relative to the root. */
  file: string
  text: string
  doubt?: Doubt
}

/** One side's files, by the paths that a config gives. Errors about a path have no location. */
export class Sources {
  readonly doubts = gatherDoubts()
  protected readonly texts = new Map<string, string>()
  private readonly documents = new Map<string, Document>()

  constructor(
    readonly files: Files,
    readonly folder: string,
  ) {}

  /** The path or pattern, relative to the root. */
  resolve(path: string, from = this.folder): string {
    const written = path.replaceAll('\\', '/')
    if (/^(\/|[a-z]:\/)/i.test(written)) {
      throw new ConfigError(`"${path}" is an absolute path. Write it relative to the config file.`)
    }
    const resolved = posix.join(from, written)
    if (/(^|\/)\.git(\/|$)/i.test(resolved)) throw new ConfigError(`"${path}" is inside .git, which is never read.`)
    return resolved
  }

  /** `file` is relative to the root. The text is not kept, as case files are large and read once. */
  readOnce(file: string): string | undefined {
    const bytes = this.files.read(file)
    return bytes && decodeText(bytes, file)
  }

  find(path: string, from = this.folder): Source | undefined {
    const file = this.resolve(path, from)
    const text = this.texts.get(file) ?? this.readOnce(file)
    if (text === undefined) return undefined
    this.texts.set(file, text)
    return { file, text, doubt: this.doubts.doubt }
  }

  read(path: string): Source {
    const source = this.find(path)
    if (source) return source
    throw new ConfigError(`there is no file ${this.resolve(path)}. Paths are relative to the config file.`)
  }

  /** A JSON or YAML file. */
  readData(path: string): Document {
    const source = this.read(path)
    return getOrCreate(this.documents, source.file, () => parseData(source))
  }
}

function parseData({ file, text, doubt }: Source): Document {
  if (!/\.json$/i.test(file)) return parseYaml(text, file, doubt)
  // JSON is YAML too, and only that parser knows the lines.
  const withLines = once(() => parseYaml(text, file))
  return { ...parseJsonText(text, file), locate: (...path) => withLines().locate(...path) }
}
