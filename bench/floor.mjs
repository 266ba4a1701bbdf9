// Usage: node floor.mjs CONCURRENCY. The standard work on cases.jsonl, with no config, retry, store or report.
import { readFileSync } from 'node:fs'

import { MODEL, SYSTEMS, USER } from './triage.mjs'

// Importing it would also load the WebSocket client that it exports, which takes as long as Node's own start.
const { Agent, request } = process.getBuiltinModule('node:http')
const { hostname, port, pathname } = new URL(`${process.env.OPENAI_BASE_URL}/chat/completions`)
const headers = { 'content-type': 'application/json', authorization: `Bearer ${process.env.OPENAI_API_KEY}` }
const options = { hostname, port, path: pathname, method: 'POST', headers, agent: new Agent({ keepAlive: true }) }

const post = (body) =>
  new Promise((resolve, reject) => {
    const read = (response) => {
      const chunks = []
      response.on('data', (chunk) => chunks.push(chunk)).on('end', () => resolve(Buffer.concat(chunks).toString()))
    }
    request(options, read).on('error', reject).end(JSON.stringify(body))
  })

const cases = readFileSync('cases.jsonl', 'utf8').trim().split('\n').map(JSON.parse)
const queue = Object.values(SYSTEMS)
  .flatMap((system) => cases.map((testCase) => [system, testCase]))
  .values()

async function work() {
  for (const [system, { message, issue }] of queue) {
    const messages = [
      { role: 'system', content: system },
      { role: 'user', content: USER.replace('{{ message }}', message) },
    ]
    const output = JSON.parse(await post({ model: MODEL, messages })).choices[0].message.content
    if (JSON.parse(output).issue !== issue || !output.includes('order_id')) process.exitCode = 1
  }
}

await Promise.all(Array.from({ length: Number(process.argv[2]) }, work))
