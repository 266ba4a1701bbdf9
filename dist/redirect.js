#!/usr/bin/env node
const { redirect } = await import('./index.js')
await redirect()
