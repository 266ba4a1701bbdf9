import { connect } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { generate } from 'selfsigned'
import { listen } from './loopback.js'
import { temporaryFolder } from './project.js'

/** Joins `socket` to a port on loopback. */
export const relay = (socket, port) => pipeline(socket, connect(Number(port), '127.0.0.1'), socket, () => {})

/** A certificate for localhost. `secure(url)` gives an HTTPS address for a plain server; `names` are those asked for. */
export async function localhostCertificate() {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 2, value: 'localhost' }] }]
  const subject = [{ name: 'commonName', value: 'localhost' }]
  const { cert, private: key } = await generate(subject, { keyType: 'ec', algorithm: 'sha256', extensions })
  const names = []
  async function secure(url) {
    const server = createServer({ cert, key }, (socket) => {
      names.push(socket.servername)
      relay(socket, new URL(url).port)
    })
    return `https://localhost:${await listen(server)}`
  }
  return { file: join(temporaryFolder({ 'localhost.pem': cert }), 'localhost.pem'), secure, names }
}
