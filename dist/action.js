#!/usr/bin/env node
const { action } = await import('./index.js')
await action()
