const SYLLABLES = 'ba de fi go ku la me ni po ru sa te vi wo xu za'.split(' ')

/** Lines of made-up words. Texts from different seeds have next to nothing in common. */
export function prose(bytes, seed) {
  let state = seed
  let text = ''
  while (text.length < bytes) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    const word = SYLLABLES[state >>> 28] + SYLLABLES[(state >>> 24) & 15] + SYLLABLES[(state >>> 20) & 15]
    text += word + (((state >>> 16) & 15) === 0 ? '.\n' : ' ')
  }
  return text.slice(0, bytes)
}
