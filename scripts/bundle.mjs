// Usage: node scripts/bundle.mjs [folder]. Builds the bundle, by default into dist/.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import ncc from '@vercel/ncc'
import { buildSync, transformSync } from 'esbuild'
import { holdsPrices, withLazyPrices } from './price-chunk.mjs'
import { viewerDefine } from './viewer.mjs'

const root = fileURLToPath(new URL('..', import.meta.url))
const out = resolve(process.argv[2] ?? join(root, 'dist'))
const entries = ['cli', 'action', 'worker', 'redirect']

const launcher = (entry) => `#!/usr/bin/env node
const { ${entry} } = await import('./index.js')
await ${entry}()
`

process.chdir(root)
const { code, assets } = await ncc(join(root, 'src/main.ts'), {
  cache: false,
  license: 'licenses.txt',
  quiet: true,
  transpileOnly: true,
}).catch((error) => {
  // Left uncaught, Node would print the megabyte-long line of ncc that threw.
  console.error(error.message)
  process.exit(1)
})

const chunks = Object.entries(assets).filter(([name]) => name.endsWith('index.js'))
const priced = chunks.find(([, { source }]) => holdsPrices(String(source)))?.[1]
if (!priced) throw new Error('No chunk holds the price table. Adapt scripts/price-chunk.mjs to this genai-prices.')
priced.source = await withLazyPrices(String(priced.source))

const page = chunks.find(([, { source }]) => source.includes('VIEWER_SCRIPT'))?.[1]
if (!page)
  throw new Error("No chunk has a place for the page's script. src/report/writers/html.ts should use VIEWER_SCRIPT.")
page.source = `const VIEWER_SCRIPT = ${viewerDefine().VIEWER_SCRIPT};\n${page.source}`

// ncc's own minifier skips the chunks, which are nearly all of the code.
function minify(name, source) {
  if (!name.endsWith('index.js') || process.env.PROMPTGATE_MINIFY === 'false') return source
  // Our own names stay, so that a stack trace can be read. The libraries' large chunks compile sooner without theirs.
  const minifyIdentifiers = source.length > 100_000 && !source.includes('MODULE: ./src/')
  const options = { minifyWhitespace: true, minifySyntax: true, minifyIdentifiers }
  return transformSync(source, { ...options, legalComments: 'none', target: 'node20' }).code
}
const copy = (from, to, names) =>
  Object.fromEntries(names.map((name) => [`${to}/${name}`, readFileSync(join(from, name))]))
const python = readdirSync('src/code/programs/python').filter((name) => name.endsWith('.py'))

// A file of its own, since every Node process of a target loads it.
const hooks = buildSync({
  entryPoints: ['src/code/programs/node-hooks.ts'],
  bundle: true,
  platform: 'node',
  target: 'node18',
  write: false,
})

const files = {
  'hooks.cjs': hooks.outputFiles[0].text,
  ...copy('src/code/programs/python', 'python', python),
  // It comes bundled, and bundling it again would break the `import()` with which it loads the user's packages.
  ...copy('node_modules/jiti', 'jiti', ['LICENSE', 'lib/jiti.mjs', 'dist/jiti.cjs', 'dist/babel.cjs']),
  ...Object.fromEntries(Object.entries(assets).map(([name, asset]) => [name, minify(name, asset.source)])),
  ...Object.fromEntries(entries.map((entry) => [`${entry}.js`, launcher(entry)])),
  'redirect-hooks.js': "import { resolveHook } from './index.js'\nexport const resolve = await resolveHook()\n",
  'jiti.js': "export { createJiti } from './jiti/lib/jiti.mjs'\n",
  'index.js': minify('index.js', code),
  'package.json': '{ "type": "module" }\n',
}
rmSync(out, { recursive: true, force: true })
for (const [name, content] of Object.entries(files)) {
  mkdirSync(dirname(join(out, name)), { recursive: true })
  writeFileSync(join(out, name), content, { mode: name === 'cli.js' ? 0o755 : 0o644 })
}
