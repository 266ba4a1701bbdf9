import type { Grid } from './browser-grid.js'
import type { Kit } from './browser-kit.js'
import type { PageSuite, Row } from './data.js'
import type { PageDocument, PageElement } from './dom.js'

/** Chooses the grid's rows by suite, result, tag and search words. */
export function startFilters(page: PageDocument, { data, byId, element, read }: Kit, grid: Grid): void {
  const [suites, results, tags, search] = [byId('suite'), byId('result'), byId('tag'), byId('search')]
  const searchable = new Map<Row, string>()

  const resultsOf = ({ cells }: Row): string[] => {
    const states = new Set(cells.flatMap((cell) => cell?.state ?? []))
    const changes = cells.flatMap((cell) => cell?.change ?? [])
    return [...changes, ...states, ...(states.size > 1 ? ['variants disagree'] : [])]
  }
  const tagsOf = (row: Row): string[] => row.tags.map(read)

  function textOf(row: Row): string {
    const trials = row.cells.flatMap((cell) => [cell?.rounds[0]?.base ?? [], cell?.rounds[0]?.head ?? []].flat())
    const answers = trials.flatMap(({ output, checks }) => [output, ...checks.map(([, reason]) => reason)])
    const text = [row.id, ...row.input.map(([, value]) => value), ...answers].map(read).join('\n').toLowerCase()
    searchable.set(row, text)
    return text
  }

  function option(value: string, label: string): PageElement {
    const made = element('option', '', label)
    made.value = value
    return made
  }

  function offer(select: PageElement, all: string, rows: Row[], namesOf: (row: Row) => string[]): void {
    const counts = new Map<string, number>()
    for (const row of rows) for (const name of new Set(namesOf(row))) counts.set(name, (counts.get(name) ?? 0) + 1)
    select.replaceChildren(option('', all))
    for (const [name, count] of counts) select.append(option(name, `${name} (${count})`))
    select.hidden = counts.size === 0
  }

  function apply(suite: PageSuite): void {
    const words = search.value.toLowerCase().split(' ').filter(Boolean)
    const [result, tag] = [results.value, tags.value]
    const rows = suite.rows.filter(
      (row) =>
        (!result || resultsOf(row).includes(result)) &&
        (!tag || tagsOf(row).includes(tag)) &&
        words.every((word) => (searchable.get(row) ?? textOf(row)).includes(word)),
    )
    const holdouts = suite.holdouts > 0 ? `; ${suite.holdouts} more in the holdout, which is shown in totals only` : ''
    byId('count').textContent = `${rows.length} of ${suite.rows.length} cases${holdouts}`
    grid.show(suite, rows)
  }

  function refresh(suiteChanged: boolean): void {
    const suite = data.suites[Number(suites.value)]
    if (!suite) return
    if (suiteChanged) {
      offer(results, 'All results', suite.rows, resultsOf)
      offer(tags, 'All tags', suite.rows, tagsOf)
    }
    apply(suite)
  }

  suites.append(...data.suites.map(({ name }, at) => option(String(at), read(name))))
  suites.hidden = data.suites.length < 2
  const regressed = data.suites.findIndex(({ rows: [worst] }) => worst && resultsOf(worst).includes('regressed'))
  suites.value = String(Math.max(0, regressed))
  suites.addEventListener('input', () => refresh(true))
  for (const control of [results, tags, search]) control.addEventListener('input', () => refresh(false))
  page.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target.tagName === 'INPUT') return
    event.preventDefault()
    search.focus()
  })
  refresh(true)
}
