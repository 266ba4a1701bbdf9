import { expect } from 'vitest'

/** The error that `promise` rejects with. */
export const failureOf = (promise) =>
  promise.then(
    (value) => expect.unreachable(`It gave ${JSON.stringify(value)}`),
    (error) => error,
  )
