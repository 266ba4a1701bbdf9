import { ConfigError, type Location } from '../../core/errors.js'
import { exactNumber } from '../sources/as-typed.js'

const WITH_DECIMAL_POINT = /^-?[1-9]\d{0,2}(?:[,'’\s]\d{3})+(?:\.\d+)?$/
const WITH_DECIMAL_COMMA = /^-?(?:\d+|[1-9]\d{0,2}(?:[.\s]\d{3})+)(?:,\d+)?$/
const EITHER = /^-?[1-9]\d{0,2}([.,])\d{3}$/

/** What tells how a table's numbers are written. */
export interface NumberStyle {
  separator: string
  /** Some cell, such as `12,5`, has a comma that can only be a decimal mark. */
  showsDecimalComma?: boolean
}

export const showsDecimalComma = (cell: string): boolean =>
  cell.includes(',') && WITH_DECIMAL_COMMA.test(cell) && !WITH_DECIMAL_POINT.test(cell)

/** A number as a spreadsheet shows it. Spreadsheets separate cells with semicolons where the decimal mark is a comma. */
export function numberIn(text: string, style: NumberStyle, location: Location): number | undefined {
  const { separator } = style
  const pointIsInDoubt = separator === ';' || (separator !== ',' && style.showsDecimalComma)
  const mark = EITHER.exec(text)?.[1]
  if ((mark === '.' && pointIsInDoubt) || (mark === ',' && separator !== ',' && separator !== ';')) {
    const remedy = `Write ${text.replace(mark, '')} or ${text}0.`
    throw new ConfigError(`"${text}" may have a thousands separator or a decimal mark. ${remedy}`, location)
  }
  if (mark === ',' && separator === ';') return exactNumber(text.replace(',', '.'))
  if (WITH_DECIMAL_POINT.test(text)) return exactNumber(text.replace(/[,'’\s]/g, ''))
  const hasDecimalComma = separator !== ',' && WITH_DECIMAL_COMMA.test(text)
  return exactNumber(text) ?? (hasDecimalComma ? exactNumber(text.replace(/[.\s]/g, '').replace(',', '.')) : undefined)
}
