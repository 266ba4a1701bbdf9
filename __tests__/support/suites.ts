import { jsonl } from './project.js'

/** One suite whose cases `c0`, `c1`... send the question `q0`, `q1`... and expect "yes". */
export function yesSuite({ cases = 4, top = {}, suite = {}, prompt = 'Say yes.' } = {}) {
  const variants = { current: { system: { file: 'prompt.md' }, user: '{{ question }}' } }
  return {
    'promptgate.yaml': {
      ...top,
      suites: { main: { model: 'openai:test-model', variants, cases: 'cases.jsonl', ...suite } },
    },
    'prompt.md': prompt,
    'cases.jsonl': jsonl(
      Array.from({ length: cases }, (_, n) => ({ id: `c${n}`, question: `q${n}`, expected: 'yes' })),
    ),
  }
}

export const firstVariant = ({ result }) => result.suites[0].variants[0]

/** Each case's `change`, by id. */
export const changesOf = (run) => Object.fromEntries(firstVariant(run).cases.map(({ id, change }) => [id, change]))
