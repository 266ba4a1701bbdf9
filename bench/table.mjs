import { markdownTable } from 'markdown-table'

export const NOT_RUN = 'not run'

export const whole = (number) => Math.round(number).toLocaleString('en-US')
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`
const seconds = (value) => `${value.toFixed(value < 1 ? 3 : value < 10 ? 2 : 1)} s`

/** A contender's time and peak memory. */
export const cost = (figures) => (figures ? `${seconds(figures.seconds)}, ${whole(figures.mebibytes)} MiB` : NOT_RUN)

export function printTable(title, rows) {
  console.log(`\n## ${title}\n\n${markdownTable(rows, { alignDelimiters: Boolean(process.stdout.isTTY) })}`)
}
