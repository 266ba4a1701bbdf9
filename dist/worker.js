#!/usr/bin/env node
const { worker } = await import('./index.js')
await worker()
