import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { median, timeProcess } from './measure.mjs'
import { triageFiles } from './projects.mjs'
import { openPullRequest } from './pull-request.mjs'
import { NOT_RUN, printTable, whole } from './table.mjs'
import { folderWith, withServer } from './workspace.mjs'

const RESULTS = 10_000
const TARGET_MS = 2000
const RUNS = 5

async function openingMs(executablePath, file) {
  const browser = await chromium.launch({ executablePath })
  const samples = []
  try {
    while (samples.length < RUNS) {
      const page = await browser.newPage({ offline: true })
      const started = performance.now()
      await page.goto(pathToFileURL(file).href)
      await page.locator('#rows .id').first().waitFor()
      samples.push(performance.now() - started)
      await page.close()
    }
  } finally {
    await browser.close()
  }
  return median(samples)
}

/** From opening the HTML report of a comparison to its first row, in the Chromium on PATH. */
export async function benchPage() {
  const executable = spawnSync('which', ['chromium'], { encoding: 'utf8' }).stdout?.trim()
  let ms
  if (executable) {
    const file = join(folderWith(), 'report.html')
    await withServer({}, async (server) => {
      const pull = await openPullRequest(server, [triageFiles(RESULTS)], triageFiles(RESULTS, ' Be brief.'))
      await timeProcess(pull.command(['check', '--base', 'origin/main', '--html', file], {}).prepare())
    })
    ms = await openingMs(executable, file)
  }
  printTable('Page', [
    ['Work', 'Measured', 'At most'],
    [`Open ${whole(RESULTS)} results`, ms ? `${whole(ms)} ms` : NOT_RUN, `${whole(TARGET_MS)} ms`],
  ])
  return !ms || ms <= TARGET_MS
}
