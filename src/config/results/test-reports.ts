import { stripVTControlCharacters } from 'node:util'
import type { XmlElement } from '@rgrove/parse-xml'
import { z } from 'zod'
import { ConfigError, messageOf } from '../../core/errors.js'
import type { CaseResult } from '../../harness/case-result.js'
import type { Json } from '../../text/json.js'
import type { Source } from '../sources/sources.js'

/** Runners call any exception a failure. Only an assertion, or a plain `Error`, says something about the answer. */
const NOT_AN_ASSERTION =
  /^(?![\w.]*Assert)[\w.]*\w(Error|Exception|Timeout)\b|^Error: (Connection error|Test timed out|thrown: "Exceeded timeout|[45]\d\d )/

function failure(message: string): Pick<CaseResult, 'status' | 'reason'> {
  const reason = stripVTControlCharacters(message)
    .replace(/\n\s+at .*/g, '')
    .trim()
  return { status: NOT_AN_ASSERTION.test(reason) ? 'error' : 'failed', reason }
}

/** Runners let tests share a name. */
function numbered(results: CaseResult[]): CaseResult[] {
  const counts = new Map<string, number>()
  return results.map((result) => {
    const count = (counts.get(result.id) ?? 0) + 1
    counts.set(result.id, count)
    return count === 1 ? result : { ...result, id: `${result.id} #${count}` }
  })
}

const childrenOf = (parent: XmlElement) => parent.children.filter((node): node is XmlElement => 'attributes' in node)

function resultOfTest(test: XmlElement, suite: string | undefined): CaseResult {
  const child = (name: string) => childrenOf(test).find((element) => element.name === name)
  const messageIn = ({ attributes, text }: XmlElement) => attributes.message || text.trim()
  const { classname = suite, name, status } = test.attributes
  const known = { id: [classname, name].filter(Boolean).join('::'), output: child('system-out')?.text.trim() }
  const [error, failed, skipped] = ['error', 'failure', 'skipped'].map(child)
  if (error) return { ...known, status: 'error', reason: messageIn(error) }
  if (failed) return { ...known, ...failure([failed.attributes.type, messageIn(failed)].filter(Boolean).join(': ')) }
  if (!skipped) return { ...known, status: /^(notrun|disabled|skipped)$/.test(status ?? '') ? 'skipped' : 'passed' }
  return {
    ...known,
    status: skipped.attributes.type === 'pytest.xfail' ? 'failed' : 'skipped',
    reason: messageIn(skipped),
  }
}

function resultsUnder(element: XmlElement, suite?: string): CaseResult[] {
  if (element.name === 'testcase') return [resultOfTest(element, suite)]
  const inner = element.name === 'testsuite' ? element.attributes.name : suite
  const results = childrenOf(element).flatMap((child) => resultsUnder(child, inner))
  const error = childrenOf(element).find(({ name }) => name === 'error')
  if (!error) return results
  return [...results, { id: inner ?? element.name, status: 'error', reason: error.attributes.message || error.text }]
}

export async function junitResults({ file, text }: Source): Promise<CaseResult[]> {
  const { parseXml } = await import('@rgrove/parse-xml')
  // Runners copy a terminal's colours into their reports, which XML forbids.
  const legal = stripVTControlCharacters(text.replace(/&#(27|x1b);/gi, '\x1b')).replace(/(?![\t\n])\p{Cc}/gu, '')
  try {
    const { root } = parseXml(legal.trimStart(), { ignoreUndefinedEntities: true })
    return numbered(root ? resultsUnder(root) : [])
  } catch (error) {
    throw new ConfigError(`this is not whole JUnit XML: ${messageOf(error).split('\n')[0]}`, { file })
  }
}

const jestTest = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
})
const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: z.string().nullish(),
      assertionResults: z.array(jestTest),
    }),
  ),
})

/** What `jest --json` and vitest's `json` reporter write. Its ids start with the test file's absolute path. */
export function jestResults(report: Json, file: string): CaseResult[] {
  const parsed = jestReport.safeParse(report)
  if (!parsed.success) throw new ConfigError(`this is not a whole report of jest or vitest.`, { file })
  const results = parsed.data.testResults.flatMap(({ name, status, message, assertionResults }): CaseResult[] => {
    const tests = assertionResults.map((test): CaseResult => {
      const id = `${name}::${[...test.ancestorTitles, test.title].filter(Boolean).join(' ')}`
      if (test.status === 'failed') return { id, ...failure(test.failureMessages?.[0] ?? '') }
      return { id, status: test.status === 'passed' ? 'passed' : 'skipped' }
    })
    const failsOutsideTests = status === 'failed' && !assertionResults.some((test) => test.status === 'failed')
    return failsOutsideTests ? [...tests, { id: name, ...failure(message ?? ''), status: 'error' }] : tests
  })
  return numbered(results)
}
