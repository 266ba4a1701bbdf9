import { dump } from 'js-yaml'
import { configOf, promptfooFiles } from './projects.mjs'
import { prose } from './prose.mjs'
import { casesOf, jsonLines, triageSuite } from './triage.mjs'

/** The standard work, with some of the suite's keys replaced. */
const suiteWith =
  (keys = () => ({})) =>
  (cases, edit, judge) => ({
    ...configOf({ ...triageSuite(edit), ...keys(edit, judge) }),
    'cases.jsonl': jsonLines(casesOf(cases)),
  })

const casesAs = (name, write) => (cases, edit) => ({
  ...configOf({ ...triageSuite(edit), cases: name }),
  [name]: write(casesOf(cases)),
})

const table = (separator) => (cases) =>
  [Object.keys(cases[0]), ...cases.map(Object.values)].map((cells) => `${cells.join(separator)}\n`).join('')

const chain = (name, edit) => ({
  steps: [
    { name: 'sort', system: `Sort it, ${name}.${edit}`, user: '{{ message }}' },
    {
      name: 'review',
      system: `Review it, ${name}.${edit}`,
      user: '{{ message }} was sorted as {{ steps.sort.issue }}.',
    },
  ],
})

const TEXT_CHECKS = { checks: [{ 'not-contains': 'sorry' }, { words: { min: 5 } }] }

/**
 * `files(cases, edit, judge)` gives a project of two variants. `large` is its larger number of cases, `calls` what
 * one case costs, `server` the model server's options, and `flags` are for the command line.
 */
export const FEATURES = {
  'JSONL cases': { files: suiteWith() },
  'JSON cases': { files: casesAs('cases.json', (cases) => cases) },
  'YAML cases': { files: casesAs('cases.yaml', dump) },
  'CSV cases': { files: casesAs('cases.csv', table(',')) },
  'TSV cases': { files: casesAs('cases.tsv', table('\t')) },
  'Inline cases': { files: (cases, edit) => configOf({ ...triageSuite(edit), cases: casesOf(cases) }) },
  'Prompts of 100 kB': { files: (cases, edit) => suiteWith()(cases, `\n${prose(100_000, 1)}${edit}`), large: 250 },
  'Outputs of 100 kB': { files: suiteWith(), large: 250, server: { 'reply-bytes': 100_000 } },
  'Unrelated outputs of 2 kB': { files: suiteWith(() => TEXT_CHECKS), server: { prose: 2000 } },
  'Unrelated outputs of 100 kB': { files: suiteWith(() => TEXT_CHECKS), large: 50, server: { prose: 100_000 } },
  'A judge': {
    files: suiteWith((_, judge) => ({ judge, checks: [{ rubric: 'Promises no refund.' }] })),
    server: { prose: 200 },
  },
  'Chains of two steps': {
    files: suiteWith((edit) => ({ variants: { one: chain('one', edit), two: chain('two', edit) } })),
    calls: 4,
  },
  'A JavaScript check': {
    files: suiteWith(() => ({ checks: [{ javascript: 'context.json.issue === context.vars.issue' }] })),
  },
  'A Python check': { files: suiteWith(() => ({ checks: [{ python: 'context["vars"]["issue"] in output' }] })) },
  'Streams of 30 events': {
    files: suiteWith(() => ({ model: { id: triageSuite().model, stream: true } })),
    server: { 'reply-bytes': 448 },
  },
  'HTML, JSON, JUnit and Markdown files': {
    files: suiteWith(),
    flags: ['html', 'json', 'junit', 'markdown'].flatMap((format) => [`--${format}`, `report.${format}`]),
  },
  'A promptfoo config': { files: (cases, edit) => promptfooFiles(cases * 2, edit) },
}
