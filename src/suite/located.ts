import { ConfigError, type Location } from '../core/errors.js'

/** Keys and indexes that lead into a document. */
export type Path = readonly PropertyKey[]

/** Where a value was written; given a path, where that part of it was. */
export type Locate = (...path: Path) => Location

export function inside(locate: Locate, ...outer: Path): Locate {
  return (...path) => locate(...outer, ...path)
}

function withLocation(error: unknown, location: Location): unknown {
  return error instanceof ConfigError && !error.location ? new ConfigError(error.problem, location) : error
}

/** Gives `location` to a ConfigError from `work` that has none. */
export function located<T>(location: Location, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw withLocation(error, location)
  }
}

export function locatedLater<T>(location: Location, work: () => Promise<T>): Promise<T> {
  return work().catch((error) => Promise.reject(withLocation(error, location)))
}

/** Turns offsets into line numbers. It is quick when the offsets come in order. */
export function lineFinder(text: string): (offset: number) => number {
  let line = 1
  let start = 0
  let end = text.indexOf('\n')
  return (offset) => {
    if (offset < start) [line, start, end] = [1, 0, text.indexOf('\n')]
    while (end !== -1 && end < offset) {
      line++
      start = end + 1
      end = text.indexOf('\n', start)
    }
    return line
  }
}
