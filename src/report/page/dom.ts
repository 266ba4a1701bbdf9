// The little of the DOM that the page's script uses. TypeScript's own DOM library would make `location`, `Request` and
// a thousand other names valid in every file of this Node program.

interface PageEvent {
  key: string
  target: PageElement
  preventDefault(): void
}

export interface PageElement {
  tagName: string
  className: string
  textContent: string
  value: string
  hidden: boolean
  tabIndex: number
  append(...children: (PageElement | string)[]): void
  replaceChildren(...children: (PageElement | string)[]): void
  setAttribute(name: string, value: string): void
  addEventListener(type: string, listener: (event: PageEvent) => void): void
  focus(): void
  showModal(): void
  close(): void
}

export interface PageDocument {
  createElement(tag: string): PageElement
  /** The page is written together with its script, so every id is there. */
  getElementById(id: string): PageElement
  addEventListener(type: string, listener: (event: PageEvent) => void): void
}
