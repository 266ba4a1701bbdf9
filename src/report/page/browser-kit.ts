import type { Cell, PageData } from './data.js'
import type { PageDocument, PageElement } from './dom.js'
import type { Text } from './texts.js'

// The functions in the browser-* files are written into the page as source text. Each may use only its arguments.

export interface Kit {
  data: PageData
  byId(id: string): PageElement
  /** Strings become text nodes: nothing here is ever parsed as HTML. */
  element(tag: string, className: string, ...children: (PageElement | string)[]): PageElement
  read(text: Text): string
  badges(cell: Pick<Cell, 'state' | 'change'>): PageElement[]
}

export function createKit(page: PageDocument): Kit {
  const data: PageData = JSON.parse(page.getElementById('data').textContent)

  const element: Kit['element'] = (tag, className, ...children) => {
    const made = page.createElement(tag)
    if (className) made.className = className
    made.append(...children)
    return made
  }

  function read(text: Text): string {
    if (typeof text === 'number') return data.fragments[text] ?? ''
    let whole = ''
    for (let at = 0; at < text.length; at += 2) {
      const [first = 0, count = 0] = text.slice(at, at + 2)
      whole += data.fragments.slice(first, first + count).join('')
    }
    return whole
  }

  const badges: Kit['badges'] = ({ state, change }) =>
    [state, change === 'same' || change === state ? undefined : change].flatMap((word) =>
      word ? [element('span', `badge is-${word}`, word)] : [],
    )

  return { data, byId: (id) => page.getElementById(id), element, read, badges }
}
