// The standard work: two prompts on the same cases, and a JSON check, a field check and a `contains` on each answer.
export const MODEL = 'gpt-4o-mini'
export const USER = '<message>{{ message }}</message>'
export const SYSTEMS = {
  current: 'Sort the support message. Reply in JSON with the keys issue and order_id.',
  strict: 'Sort the support message. Reply with only a JSON object whose keys are issue and order_id.',
}

export const casesOf = (count) =>
  Array.from({ length: count }, (_, n) => ({
    id: `case-${n}`,
    message: `I sent parcel ${n} back three weeks ago and still have not seen my money. What is going on?`,
    issue: 'refund',
  }))

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')

/** `edit` is added to both prompts, as a pull request would. */
export function triageSuite(edit = '') {
  const variants = Object.entries(SYSTEMS).map(([name, system]) => [name, { system: system + edit, user: USER }])
  return {
    model: `openai:${MODEL}`,
    variants: Object.fromEntries(variants),
    cases: 'cases.jsonl',
    checks: ['json', { fields: { issue: '{{ issue }}' } }, { contains: 'order_id' }],
  }
}
