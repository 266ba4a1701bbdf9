import { loadForkProject } from '../../config/fork/load.js'
import { isPermanent } from '../../core/errors.js'
import type { Subject } from '../../core/subject.js'
import type { Project } from '../../core/suite.js'
import { commitFiles } from '../../git/files/commit-files.js'
import { fetchPullRequest } from '../../git/history/base-commit.js'
import type { Repository } from '../../git/repository.js'
import type { Evaluated, EvaluateOptions } from '../session/evaluate.js'
import type { ProjectSide, Session } from '../session/session.js'
import type { Sides } from './sides.js'

const UNPRICED_CALLS = 500
const WAY_FORWARD =
  'This pull request changes requests, and its own run has no API key. A maintainer can start the run for forks ' +
  '(see docs/forks.md in promptgate), which takes only its prompts and cases. Running this check again then gives the verdict, unless an answer holds a secret.'
const RUN_OWN_CHECK =
  "This run took only prompts and cases from the pull request. Re-run the pull request's own check to update it."
const IN_OWN_BRANCH = 'To make that check pass, review the change and push it to a branch of this repository.'
const MAY_STAY_INCOMPLETE = `Some answers hold a secret. If that check cannot fill it in, it stays incomplete, and the verdict is this one. ${IN_OWN_BRANCH}`
const STAYS_INCOMPLETE =
  "The stored answers hold a secret that a fork's own check cannot fill in, so running it again will not help. " +
  `The verdict is that of the run for forks, which a maintainer starts for each commit. ${IN_OWN_BRANCH}`
const DEPENDABOTS_SECRETS =
  "A run that Dependabot starts gets only Dependabot's secrets. Add the API key there too, under the same name."

/** For a pull request that is read as data: git blobs on both sides, and the settings and code of the branch's tip. */
export function forkSides(session: Session, repository: Repository, subject: Subject): Sides | undefined {
  if (subject.kind !== 'pull-request' || !subject.asData) return undefined
  const commits = fetchPullRequest(repository, subject)

  async function load(side: ProjectSide): Promise<Project> {
    const { tip } = await commits
    const isTip = side.head && side.files.commit === tip
    const trusted = isTip ? side.files : session.withConfig(await commitFiles(repository, tip, { useCheckout: true }))
    return session.load({ ...side, files: trusted }, (options) =>
      loadForkProject({ ...options, files: side.files }, trusted),
    )
  }
  return {
    baseCommit: commits.then(({ base }) => ({ commit: base, name: subject.baseBranch, branch: subject.baseBranch })),
    async loadHead() {
      session.headFiles = session.withConfig(await commitFiles(repository, (await commits).head))
      return load({ files: session.headFiles })
    },
    loadBase: load,
  }
}

export function forkLimits(subject: Subject, head: Project): Pick<EvaluateOptions, 'withhold' | 'cap'> {
  if (subject.kind !== 'pull-request' || !subject.asData) return {}
  return {
    withhold: subject.asData.approved ? undefined : 'No maintainer has approved calls for this commit.',
    cap: { dollars: head.forkMaxCost, unpricedCalls: UNPRICED_CALLS, setting: 'fork-max-cost' },
  }
}

/** What is to be done next for a fork's or Dependabot's pull request, whose own run has no key. */
export function forkNotices(subject: Subject, { comparison, rows, secretsMet, lackedSecrets }: Evaluated): string[] {
  if (subject.kind !== 'pull-request' || !(subject.readOnly || subject.byDependabot)) return []
  const isIncomplete = comparison.verdict === 'incomplete'
  if (subject.asData) {
    if (!subject.asData.approved || isIncomplete) return []
    return [subject.readOnly && secretsMet?.size ? `${RUN_OWN_CHECK} ${MAY_STAY_INCOMPLETE}` : RUN_OWN_CHECK]
  }
  const lacksKey = rows.some(({ head: { trials } }) => trials[0].kind === 'error' && isPermanent(trials[0].failure))
  if (!isIncomplete || !lacksKey) return []
  if (!subject.readOnly) return [DEPENDABOTS_SECRETS]
  return [lackedSecrets ? STAYS_INCOMPLETE : WAY_FORWARD]
}
