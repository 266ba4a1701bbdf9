import type { Answer } from '../core/answer.js'

/** The text to score, show and diff. For an answer with only tool calls: those as JSON, without their random ids. */
export function answerText({ text, toolCalls }: Answer): string {
  if (!toolCalls?.length || text.trim() !== '') return text
  const calls = toolCalls.map((call) => ({ name: call.name, arguments: call.arguments }))
  return JSON.stringify(calls.length === 1 ? calls[0] : calls)
}
