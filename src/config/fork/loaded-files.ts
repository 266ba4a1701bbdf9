import { CallError } from '../../core/errors.js'
import type { Files } from '../../core/files.js'
import type { Variant } from '../../core/variant.js'
import { codeChanged } from './notes.js'

/** A target's answer is not the pull request's own if that changes a file which the code read beyond its `depends-on`. */
export function guardLoadedFiles(variant: Variant, proposed: Files, trusted: Files): Variant {
  const run: Variant['run'] = async (...args) => {
    const transcript = await variant.run(...args)
    const paths = transcript.events.at(-1)?.answer.loaded?.paths ?? []
    if ((await proposed.hash(paths)) === (await trusted.hash(paths))) return transcript
    throw new CallError('withheld', codeChanged("files that the variant's code reads"))
  }
  return variant.runsOwnCode ? { ...variant, run } : variant
}
