import { spawn } from 'node:child_process'
import { buffer } from 'node:stream/consumers'
import { serve } from './model-server.js'
import { cleanEnvironment } from './project.js'

/** Serves `origin` over HTTP, under any path. `gate(request, response)` gives true when it has dealt with a request. */
export async function gitServer(origin, gate = () => false) {
  const requests = []
  const serverUrl = await serve((request, response) => {
    requests.push({ url: request.url, authorization: request.headersDistinct.authorization ?? [] })
    if (gate(request, response)) return
    const [path, query = ''] = request.url.split('?')
    const env = {
      ...cleanEnvironment,
      GIT_PROJECT_ROOT: origin,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      REMOTE_USER: 'test',
      PATH_INFO: path.replace(/^.*?(?=\/(info\/|git-\w+-pack$))/, ''),
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    }
    const backend = spawn('git', ['http-backend'], { env })
    request.pipe(backend.stdin.on('error', () => {}))
    buffer(backend.stdout).then((reply) => {
      const split = reply.indexOf('\r\n\r\n')
      const headers = reply.subarray(0, split).toString().split('\r\n')
      response.writeHead(200, Object.fromEntries(headers.map((line) => line.split(': '))))
      response.end(reply.subarray(split + 4))
    })
  })
  return { serverUrl, url: `${serverUrl}/repo`, requests }
}
