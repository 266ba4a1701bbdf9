// The package's entry also loads fetch, WebSocket and mocks, which takes three times as long as the agent alone.
declare module 'undici/lib/dispatcher/agent.js' {
  import { Agent } from 'undici'
  export default Agent
}
