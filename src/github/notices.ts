import type { Outcome } from '../core/outcome.js'
import { RUN_LABEL } from './pull-request-events.js'
import type { CheckTask } from './task.js'

/** What the report should say about the event itself. */
export function noticesFor({ subject, ignored }: CheckTask, outcome: Outcome): string[] {
  const notices: string[] = []
  if (subject.kind !== 'pull-request') return notices
  const mattered = [subject.asData && RUN_LABEL, outcome.verdict === 'fail' && outcome.acceptLabel]
  if (ignored && mattered.includes(ignored.label)) {
    notices.push(`The label ${ignored.label} does not count: ${ignored.reason}.`)
  }
  if (!subject.asData) return notices
  if (!subject.asData.approved && outcome.verdict === 'incomplete') {
    const how = subject.labels.includes(RUN_LABEL)
      ? `removes the label ${RUN_LABEL} and adds it again`
      : `adds the label ${RUN_LABEL}`
    notices.push(
      `To approve calls for this commit, a maintainer reviews it, then ${how}, or starts this workflow by hand.`,
    )
  }
  return notices
}
