import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { isWithin } from '../code/programs/head-paths.js'
import { addressOf, isModelServer, namedAddress } from '../code/tracing/servers.js'
import type { Environment } from '../core/environment.js'
import { isLoopback, VENDORS } from '../providers/vendors.js'
import type { Call } from './read-request.js'
import { namedUrls } from './variables.js'

/** Paths of calls that a model may answer, also in formats that are only passed on. */
const MODEL_PATH =
  /(\/(completions|responses|messages|embeddings|rerank|api\/(chat|generate|embed)|v\d\/chat|converse(-stream)?|invoke(-with-response-stream)?|images\/(generations|edits)|audio\/(speech|trans\w+))|:(\w*[gG]enerateContent|embedContent|batchEmbedContents|\w*[pP]redict))$/

/** What a model's server does for nothing. */
const FREE_PATH = /(count_?tokens|input_tokens|tokenize|files|moderations|traces\/ingest|show)$/i

/** Beyond the vendors that promptgate calls itself: services that answer with a model, and run no repository's code. */
const MODEL_HOSTS =
  /(^|\.)(groq\.com|deepseek\.com|mistral\.ai|together\.(xyz|ai)|fireworks\.ai|cerebras\.ai|sambanova\.ai|perplexity\.ai|deepinfra\.com|cohere\.(ai|com)|voyageai\.com|jina\.ai|moonshot\.(ai|cn)|minimax\.io|siliconflow\.(cn|com)|bigmodel\.cn|nebius\.(ai|com)|novita\.ai|portkey\.ai|helicone\.ai|([\w-]+-)?aiplatform\.googleapis\.com|(inference|models)\.ai\.azure\.com)$|^(api\.[xz]\.ai|dashscope[\w-]*\.aliyuncs\.com|router\.huggingface\.co|models\.github\.ai|integrate\.api\.nvidia\.com|gateway\.ai\.cloudflare\.com|ai-gateway\.vercel\.sh)$/

/** Where a path, and not the body, names the model. */
const NAMES_MODEL = /\/(\w*[mM]odels?|deployments|endpoints)\//

/**
 * What the hooks send our way, as `METHOD url` without the query. It reads the same in Python. They add ` own` where the
 * call looks like the application's own business, since a call that is passed on loses its client's settings.
 */
export function reroutedPattern(env: Environment): string {
  const hosts = Object.values(VENDORS).flatMap((vendor) => [
    vendor.hosts.source.replace(/^\(\^\|\\\.\)|^(?=\\\.)/, '[^/]*').replace(/^\^|\$$/g, ''),
    ...[namedAddress(vendor, env)?.host.replace(/[^\w:-]/g, '\\$&') ?? []].flat(),
  ])
  const inPath = `${NAMES_MODEL.source}.*${MODEL_PATH.source.replace(/\$$/, ' own$')}`
  return `^POST .*(${MODEL_PATH.source}|${inPath})|^\\w+ https?://(${hosts.join('|')})/`
}

/** For a POST that is passed on: whether it looks like a call to a model. */
export function mayBeBilled({ url, body }: Call, env: Environment): boolean {
  if (isModelServer(addressOf(url), env)) return !FREE_PATH.test(url.pathname)
  return MODEL_PATH.test(url.pathname) && (/\/models?\//.test(url.pathname) || body.includes('"model"'))
}

/**
 * An application may itself speak a model's format. Replaying its server's replies would hide every change to it, so a
 * server counts as a model only when it is a known one, a variable names it, or its process is seen to run elsewhere.
 */
export function mayServeRepository(url: URL, env: Environment, folders: string[]): boolean {
  const address = addressOf(url)
  const isNamed = namedUrls(env).some((named) => addressOf(named) === address)
  if (isModelServer(address, env) || isNamed || MODEL_HOSTS.test(url.hostname)) return false
  const owners = isLoopback(url.href) ? listeners(Number(address.split(':').at(-1))) : []
  const isOurs = ({ cwd, command }: Listener) =>
    /docker-proxy|rootlessport/.test(command) || folders.some((one) => isWithin(one, cwd) || command.includes(one))
  return owners.length === 0 || owners.some(isOurs)
}

interface Listener {
  cwd: string
  command: string
}

/** A process may end, or be another user's, and only Linux has these files. */
function orNothing<Item>(read: () => Item[]): Item[] {
  try {
    return read()
  } catch {
    return []
  }
}

function listeners(port: number): Listener[] {
  const LISTENING = '0A'
  const sockets = ['tcp', 'tcp6']
    .flatMap((table) => orNothing(() => readFileSync(`/proc/net/${table}`, 'utf8').split('\n')))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local = '', , state]) => state === LISTENING && Number.parseInt(local.slice(-4), 16) === port)
    .map((columns) => `socket:[${columns[9]}]`)
  const holdsOne = (pid: string) =>
    orNothing(() => readdirSync(`/proc/${pid}/fd`))
      .flatMap((descriptor) => orNothing(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]))
      .some((link) => sockets.includes(link))
  return orNothing(() => readdirSync('/proc'))
    .filter((name) => /^\d+$/.test(name) && holdsOne(name))
    .flatMap((pid) =>
      orNothing(() => [
        { cwd: readlinkSync(`/proc/${pid}/cwd`), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8') },
      ]),
    )
}
