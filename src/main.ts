// One bundle serves every entry, so that they share their chunks. Each loads only what it uses.

export async function cli(): Promise<void> {
  await (await import('./cli.js')).main()
}

export async function action(): Promise<void> {
  await (await import('./action.js')).main()
}
