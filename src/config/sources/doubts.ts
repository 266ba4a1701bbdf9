import { formatLocation, type Location } from '../../core/errors.js'
import { getOrCreate } from '../../primitives/scheduling.js'

/** For text that reads two ways, where an error would refuse honest files. It quotes nothing, as a case may be held out. */
export type Doubt = (problem: string, location: Location) => void

const MOST_PLACES = 5

/** Gathers doubts into one warning for each kind. */
export function gatherDoubts(): { doubt: Doubt; warnings(): string[] } {
  const places = new Map<string, Set<string>>()
  return {
    doubt: (problem, location) => getOrCreate(places, problem, () => new Set<string>()).add(formatLocation(location)),
    warnings: () =>
      [...places].map(([problem, all]) => {
        const more = all.size > MOST_PLACES ? ` and ${all.size - MOST_PLACES} more` : ''
        return `${[...all].slice(0, MOST_PLACES).join(', ')}${more}: ${problem}`
      }),
  }
}
