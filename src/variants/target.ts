import type { Variant } from '../core/variant.js'
import { ONLY_STEP, type Step, stepsVariant, type VariantHeading } from './steps.js'

/** The user's own application. Its one request goes through `ask`, so its answers are stored and reused like a model's. */
export function targetVariant(heading: VariantHeading, call: Pick<Step, 'request' | 'extract'>): Variant {
  return { ...stepsVariant(heading, [{ name: ONLY_STEP, ...call }]), runsOwnCode: true, isCodeInDoubt: () => true }
}
