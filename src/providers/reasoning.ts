import type { Answer } from '../core/answer.js'
import type { Model } from '../core/model.js'

type Parts = Pick<Answer, 'text' | 'reasoning'>

/**
 * How a family of models sets off its reasoning. A `token` means nothing else, so it also counts on its own: a chat
 * template may put the opening one in the prompt. A `tag` counts only at the start, and `words` only as a pair there.
 */
type Markers = readonly [opening: RegExp, closing: RegExp, kind?: 'token' | 'tag' | 'words']

const FAMILIES: Record<string, Markers> = {
  'DeepSeek, Qwen, GLM, Seed, MiniMax and most others': [
    /<(?:\w+[:|_])?think(?::\w+)?>/i,
    /<\/(?:\w+[:|_])?think(?::\w+)?>/i,
  ],
  prompted: [/<thinking>/i, /<\/thinking>/i, 'tag'],
  'gpt-oss': [
    /(?:<\|start\|>assistant)?(?:<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?|analysis<\|message\|>)/,
    /(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final(?:(?: ?<\|constrain\|>| )?\w{0,20}<\|message\|>)?/,
  ],
  'gpt-oss, with its tokens dropped': [
    /^\s*(?:assistant)?analysis(?=.*assistant(?:final|commentary))/s,
    /assistantfinal(?: ?json(?=[{[]))?/,
  ],
  Mistral: [/\[THINK\]/, /\[\/THINK\]/],
  Gemma: [/<\|channel>(?:thought)?|<unused94>(?:thought)?|^thought\n(?=.*<channel\|>)/s, /<channel\|>|<unused95>/],
  Kimi: [/◁think▷|<\|open\|>think<\|sep\|>/, /◁\/think▷|<\|close\|>think<\|sep\|>/],
  Command: [/<\|START_THINKING\|>/, /<\|END_THINKING\|>/],
  OpenThinker: [/<\|begin_of_thought\|>/, /<\|end_of_thought\|>/],
  Apertus: [/<\|inner_prefix\|>/, /<\|inner_suffix\|>/],
  Pangu: [/\[unused16\]/, /\[unused17\]/],
  PLaMo: [/<\|plamo:begin_think:plamo\|>/, /<\|plamo:end_think:plamo\|>/],
  Solar: [/<\|think(?::start)?\|>/, /<\|think:end\|>|<\|end\|><\|begin\|>assistant<\|content\|>/],
  Muse: [/(?:<\|start\|>assistant )?to=self<\|message\|>/, /(?:<\|eom\|><\|start\|>assistant )?to=user<\|message\|>/],
  Inkling: [
    /(?:<\|message_model\|>)?<\|content_thinking\|>/,
    /(?:<\|end_message\|>)?(?:<\|message_model\|>)?<\|content_text\|>/,
  ],
  Apriel: [/^\s*Here are my reasoning steps:(?=.*\[BEGIN FINAL RESPONSE\])/s, /\[BEGIN FINAL RESPONSE\]/],
  Granite: [/Here(?: i|')s my thought process:/, /Here(?: i|')s my response:/, 'words'],
}

/** Most answers have no marker, and one search tells. */
const ANY_MARKER = new RegExp(
  Object.values(FAMILIES)
    .flatMap(([opening, closing]) => [opening.source, closing.source])
    .join('|'),
  'is',
)

/** What some of them put around the answer that follows. */
const BEFORE_ANSWER = /^\s*(?:<\|(?:START_RESPONSE|START_TEXT|begin_of_solution|open\|>response<\|sep)\|>)?\s*/
const AFTER_ANSWER =
  /(?:<\|(?:return|end|eot|end_message|content_model_end_sampling|END_RESPONSE|END_TEXT|end_of_solution|close\|>\w+<\|sep)\|>\s*|\[END FINAL RESPONSE\]\s*|<turn\|>\s*){1,4}$/

const IN_SENTENCE = /[\p{L},:] [(*]*$/u
const lastLine = (text: string): string => text.slice(text.lastIndexOf('\n') + 1)

/** Whether what follows this text is in a code fence, JSON or quotation marks. */
function isQuoted(before: string): boolean {
  // Reasoning may speak of "```json" without opening a fence.
  const fenced = before.split('```')
  if (fenced.length % 2 === 0 && /^([\w+#-]*[ \r]*\n|[^\n]*$)/.test(fenced.at(-1) ?? '')) return true
  return lastLine(before).trim() !== '' && (/^\s*(\{\s*"|\[\s*["{])/.test(before) || /[\s(=[]r?["'`]$/.test(before))
}

/** A model ends its reasoning after a sentence or a line, not between two words. */
const namesMarker = (before: string, after: string): boolean =>
  IN_SENTENCE.test(lastLine(before)) && /^( [\p{Ll}(]|[.,;:)*?]|$)/u.test(after)

/** As in "Let me think:" and "**My reasoning:**", where the model speaks of what it is about to do itself. */
const OWN_THOUGHT =
  /\b(let(['’]s| me| us)|I(['’]ll| will| need to| should))( \w+)? (think|reason|work|check|consider|analy[sz]e|figure|see|break)\b[^.!?]*$|(^[#*_ ]*|\bmy )(thinking|reasoning|analysis|thoughts?|thought process)[*_]*:[*_]*$/i
const LEAD_IN_CHARACTERS = 200

/** Whether a pair is shown and not used: the answer announces it, or has it in a sentence with no sentence inside. */
function showsPair(before: string, inside: string): boolean {
  const leadIn = lastLine(before.trimEnd())
  if (/\b(example|format|like this)\b/i.test(leadIn)) return true
  if (/:[*_]*$/.test(leadIn)) return !OWN_THOUGHT.test(leadIn.slice(-LEAD_IN_CHARACTERS))
  return IN_SENTENCE.test(lastLine(before)) && !/([\p{L}\d][.!?。]|\n) ?$/u.test(inside)
}

/** Each pass may search the whole text, which without a cap would be quadratic. */
const MOST_THOUGHTS = 32

/** Prompts often ask for these tags too, so they count only where the model or its provider is known to add them. */
function ownMarkers({ provider, name, params }: Model): Markers[] {
  if (/reka-flash/i.test(name) || (provider === 'bedrock' && name.includes('gpt-oss')))
    return [[/<reasoning>/, /<\/reasoning>/, 'tag']]
  const showsThoughts = provider === 'gemini' && /gemma|"include_thoughts":true/.test(name + JSON.stringify(params))
  return showsThoughts || /exaone-deep/i.test(name) ? [[/<thought>/, /<\/thought>/, 'tag']] : []
}

function takeThought(text: string, [opening, closing, kind = 'token']: Markers) {
  const close = closing.exec(text)
  const found = opening.exec(text)
  const open = found && found.index < (close?.index ?? Infinity) ? found : undefined
  if (!open && !close) return undefined
  const before = text.slice(0, (open ?? close)?.index)
  const leads = open && before.trim() === '' && (close || kind !== 'words')
  const reasoning = text.slice(open ? open.index + open[0].length : 0, close?.index)
  const after = close ? text.slice(close.index + close[0].length) : ''
  const isMention = () => isQuoted(before) || (open ? showsPair(before, reasoning) : namesMarker(before, after))
  if (!leads && (kind !== 'token' || !close || isMention())) return undefined
  const kept = open ? before : ''
  return { leads, reasoning, text: kept + (/\S$/.test(kept) ? after : after.trimStart()) }
}

/**
 * Moves what is marked as reasoning out of the text. Reasoning that never closes leaves no text. Doing it twice changes
 * nothing, so it is also done to stored answers, in which an earlier version may have left some.
 */
export function withoutReasoning<Reply extends Parts>(reply: Reply, model?: Model): Reply {
  const own = model ? ownMarkers(model) : []
  if (own.length === 0 && !ANY_MARKER.test(reply.text)) return reply
  const families = [...own, ...Object.values(FAMILIES)]
  const thoughts = [reply.reasoning ?? '']
  let { text } = reply
  while (thoughts.length <= MOST_THOUGHTS) {
    // The marker that opens the text decides: reasoning may mention another family's.
    const taken = families.flatMap((markers) => takeThought(text, markers) ?? [])
    const first = taken.find(({ leads }) => leads) ?? taken[0]
    if (!first) break
    thoughts.push(first.reasoning.trim())
    text = first.text.replace(BEFORE_ANSWER, '')
  }
  if (thoughts.length === 1) return reply
  const reasoning = thoughts.filter(Boolean).join('\n\n')
  const end = text.search(AFTER_ANSWER)
  return { ...reply, text: end < 0 ? text : text.slice(0, end).trimEnd(), ...(reasoning && { reasoning }) }
}
