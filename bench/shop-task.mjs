// A model-written task for a small trained model: 100 messages, a prompt, and edits of that prompt.
import { seededRandom } from './seeded-random.mjs'

// # is the order's number, and % is another number.
const SENTENCES = [
  'Where is order #? It is a week late.',
  'I want a refund for order #.',
  'Order # arrived broken.',
  'Please cancel order #.',
  'I was charged twice for order #.',
  'Has order # shipped yet?',
  'A lamp is missing from order #.',
  'Can you send an invoice for order #?',
  'Thanks, order # came today!',
  'How do I return order #?',
  'Order # is % days late.',
  'I paid % euros for order #.',
  'The size % boots in order # are too small.',
  'Send order # to % Mill Lane.',
  'Only % cups came in order #.',
  'I have waited % days for order #.',
  'Add % candles to order #, please.',
  'Why did order # cost % euros?',
  'I am in room %. Where is order #?',
  'Order # should have had % plates.',
]

const random = seededRandom(1)
const between = (low, high) => String(low + Math.floor(random() * (high - low)))

export const CASES = SENTENCES.flatMap((sentence, row) =>
  [0, 1, 2, 3, 4].map((copy) => {
    const expected = between(50, 100)
    return {
      id: `case-${row}-${copy}`,
      message: sentence.replace('#', expected).replace('%', between(10, 50)),
      expected,
    }
  }),
)

const [ROLE, TASK, FORMAT] = [
  'You read messages for an online shop.',
  'Extract the order number from the message.',
  'Reply with only the number.',
]
const [FROM, ABOUT, SHORT] = [
  '- Each message is from a customer.',
  '- Each message is about one order.',
  '- Messages may be short.',
]
export const PROMPT = [ROLE, '', FROM, ABOUT, SHORT, '', TASK, FORMAT].join('\n')

const edit = (from, to) => PROMPT.replace(from, to)
const bullets = (...order) => edit([FROM, ABOUT, SHORT].join('\n'), order.join('\n'))

/** None changes what the prompt asks for. */
export const HARMLESS = [
  edit('online', 'onlin'),
  edit('customer', 'custommer'),
  edit('Messages may', 'Mesages may'),
  edit('about', 'abuot'),
  edit('short', 'shrot'),
  edit('read messages', 'read mesages'),
  edit('from the message', 'from teh message'),
  edit('Extract', 'Extarct'),
  edit('an online', 'a online'),
  edit('shop.', 'shop'),
  edit('short.', 'short'),
  edit(`${ROLE}\n`, `${ROLE}\n\n`),
  edit(`${ROLE}\n`, ROLE),
  edit(`${SHORT}\n`, `${SHORT}\n\n`),
  edit(`${SHORT}\n`, SHORT),
  edit(TASK, `${TASK}\n`),
  edit(`${TASK}\n`, `${TASK} `),
  edit(FROM, `${FROM}\n`),
  edit(ROLE, `${ROLE} `),
  bullets(FROM, SHORT, ABOUT),
  bullets(ABOUT, FROM, SHORT),
  bullets(ABOUT, SHORT, FROM),
  bullets(SHORT, FROM, ABOUT),
  bullets(SHORT, ABOUT, FROM),
  edit(/^- /gm, '* '),
  edit(/^- /gm, '  - '),
  edit('shop', 'store'),
  edit('may be', 'can be'),
  edit(/Each/g, 'Every'),
  edit('is from', 'comes from'),
  edit('one order', 'a single order'),
  edit('short', 'brief'),
]

/** Each removes an instruction that the cases need. */
export const HARMFUL = [edit(`\n${FORMAT}`, ''), edit(`${TASK}\n`, ''), edit(`\n\n${TASK}\n${FORMAT}`, '')]
