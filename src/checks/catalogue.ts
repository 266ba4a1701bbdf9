import type { CheckType } from './check-type.js'
import { lengthChecks } from './length.js'
import { structureChecks } from './structure.js'
import { textChecks } from './text.js'

let types: Map<string, CheckType> | undefined

/** Every type of check, by the name that users write. */
export function checkTypes(): ReadonlyMap<string, CheckType> {
  types ??= new Map(Object.entries({ ...textChecks(), ...lengthChecks(), ...structureChecks() }))
  return types
}
