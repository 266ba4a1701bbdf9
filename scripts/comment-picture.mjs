// Usage: node scripts/demo.mjs | node scripts/comment-picture.mjs docs/comment.png
// Draws the Markdown on standard input with GitHub's parser and styles. Needs cmark-gfm and chromium on PATH.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { text } from 'node:stream/consumers'
import { chromium } from 'playwright-core'

const [path] = process.argv.slice(2)
const markdown = await text(process.stdin)
if (!path || markdown.trim() === '') throw new Error('Give Markdown on standard input, and the path of the picture.')

const extensions = ['table', 'strikethrough', 'autolink', 'tagfilter'].flatMap((name) => ['--extension', name])
const parsed = execFileSync('cmark-gfm', ['--unsafe', '--hardbreaks', ...extensions], {
  input: markdown,
  encoding: 'utf8',
})
// GitHub colours a diff after parsing, with these classes.
const body = parsed.replace(/(?<=<code class="language-diff">)[^<]*/g, (diff) =>
  diff.replace(/^-.*/gm, '<span class="pl-md">$&</span>').replace(/^\+.*/gm, '<span class="pl-mi1">$&</span>'),
)
const styles = readFileSync(
  createRequire(import.meta.url).resolve('github-markdown-css/github-markdown-light.css'),
  'utf8',
)
const frame =
  '.markdown-body { width: 814px; padding: 16px; border: 1px solid #d1d9e0; border-radius: 6px; font-size: 14px }'

const browser = await chromium.launch({
  executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
})
try {
  const page = await browser.newPage({ offline: true })
  await page.setContent(
    `<!doctype html><style>${styles}${frame}</style><article class="markdown-body">${body}</article>`,
  )
  await page.locator('article').screenshot({ path })
} finally {
  await browser.close()
}
