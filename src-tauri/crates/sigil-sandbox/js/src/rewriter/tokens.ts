// What handlers are given. Each answers from its own copy, and notes the changes for the editor.

import { brand, isObject, toOptions, toText } from '../shared/webidl.ts';

export type Callback = (token: Token) => unknown;
type Fields = (string | undefined)[];

export interface Desk {
  /** Throws unless a handler is running for this token. */
  check(token: Token): void;
  edit(method: string, first: string, second: string): void;
  atEndTag(callback: Callback): void;
}

const NAME = /^[^\s/>=]+$/;

/** Throws once the token's handler has ended, as workerd does. */
let deskOf: (token: Token) => Desk;

export class Token {
  readonly #desk: Desk;

  static {
    deskOf = (token) => {
      token.#desk.check(token);
      return token.#desk;
    };
  }

  constructor(desk: Desk) {
    this.#desk = desk;
  }
}

function edit<Edited extends Token>(token: Edited, method: string, first = '', second = ''): Edited {
  deskOf(token).edit(method, first, second);
  return token;
}

function insert<Edited extends Token>(
  token: Edited,
  method: string,
  content: unknown,
  options: unknown,
): Edited {
  if (isObject(content) && ('getReader' in content || 'bodyUsed' in content)) {
    throw new TypeError('In the local sandbox, HTMLRewriter inserts only strings. Await the text first.');
  }
  return edit(token, method, toText(content), toOptions(options).html ? 'html' : 'text');
}

function toName(value: unknown): string {
  const name = toText(value);
  if (!NAME.test(name)) throw new TypeError(`Parser error: "${name}" is not a valid name.`);
  return name;
}

class Content extends Token {
  #removed = false;

  get removed(): boolean {
    return this.#removed;
  }

  before(content: unknown, options?: unknown): this {
    return insert(this, 'before', content, options);
  }

  after(content: unknown, options?: unknown): this {
    return insert(this, 'after', content, options);
  }

  replace(content: unknown, options?: unknown): this {
    this.#removed = true;
    return insert(this, 'replace', content, options);
  }

  remove(): this {
    this.#removed = true;
    return edit(this, 'remove');
  }
}

class Element extends Content {
  readonly namespaceURI: string | undefined;
  readonly #canHaveContent: boolean;
  #name: string;
  #attributes: [name: string, value: string][] = [];
  #isUnwrapped = false;

  constructor(desk: Desk, [name = '', namespace, canHaveContent, ...attributes]: Fields) {
    super(desk);
    this.#name = name;
    this.namespaceURI = namespace;
    this.#canHaveContent = canHaveContent === 'true';
    for (let at = 0; at < attributes.length; at += 2)
      this.#attributes.push([attributes[at] ?? '', attributes[at + 1] ?? '']);
  }

  get tagName(): string {
    deskOf(this);
    return this.#name;
  }

  set tagName(value: unknown) {
    edit(this, 'rename', toName(value));
    this.#name = toText(value).toLowerCase();
  }

  override get removed(): boolean {
    return super.removed || this.#isUnwrapped;
  }

  get attributes(): IteratorObject<string[]> {
    deskOf(this);
    return this.#attributes.map((attribute) => [...attribute]).values();
  }

  getAttribute(name: unknown): string | null {
    return this.#find(name)?.[1] ?? null;
  }

  hasAttribute(name: unknown): boolean {
    return this.#find(name) !== undefined;
  }

  setAttribute(name: unknown, value: unknown): this {
    edit(this, 'setAttribute', toName(name), toText(value));
    const found = this.#find(name);
    if (found) found[1] = toText(value);
    else this.#attributes.push([toText(name).toLowerCase(), toText(value)]);
    return this;
  }

  removeAttribute(name: unknown): this {
    this.#attributes = this.#attributes.filter(([own]) => own !== toText(name).toLowerCase());
    return edit(this, 'removeAttribute', toText(name));
  }

  prepend(content: unknown, options?: unknown): this {
    return insert(this, 'prepend', content, options);
  }

  append(content: unknown, options?: unknown): this {
    return insert(this, 'append', content, options);
  }

  setInnerContent(content: unknown, options?: unknown): this {
    return insert(this, 'setInnerContent', content, options);
  }

  removeAndKeepContent(): this {
    this.#isUnwrapped = true;
    return edit(this, 'removeAndKeepContent');
  }

  onEndTag(callback: Callback): void {
    if (!this.#canHaveContent) throw new TypeError('Parser error: No end tag.');
    deskOf(this).atEndTag(callback);
  }

  #find(name: unknown): [string, string] | undefined {
    deskOf(this);
    const wanted = toText(name).toLowerCase();
    return this.#attributes.find(([own]) => own === wanted);
  }
}

class EndTag extends Content {
  #name: string;

  constructor(desk: Desk, [name = '']: Fields) {
    super(desk);
    this.#name = name;
  }

  get name(): string {
    return this.#name;
  }

  set name(value: unknown) {
    edit(this, 'rename', (this.#name = toText(value)));
  }
}

class Comment extends Content {
  #text: string;

  constructor(desk: Desk, [text = '']: Fields) {
    super(desk);
    this.#text = text;
  }

  get text(): string {
    return this.#text;
  }

  set text(value: unknown) {
    const text = toText(value);
    if (text.includes('-->')) throw new TypeError('Parser error: a comment cannot hold "-->".');
    edit(this, 'setText', (this.#text = text));
  }
}

class Text extends Content {
  readonly text: string | undefined;
  readonly lastInTextNode: boolean;

  constructor(desk: Desk, [text, isLast]: Fields) {
    super(desk);
    this.text = text;
    this.lastInTextNode = isLast === 'true';
  }
}

class Doctype extends Token {
  readonly name: string | null;
  readonly publicId: string | null;
  readonly systemId: string | null;

  constructor(desk: Desk, [name, publicId, systemId]: Fields) {
    super(desk);
    this.name = name ?? null;
    this.publicId = publicId ?? null;
    this.systemId = systemId ?? null;
  }
}

class DocumentEnd extends Token {
  append(content: unknown, options?: unknown): this {
    return insert(this, 'append', content, options);
  }
}

brand({ Comment, Doctype, DocumentEnd, Element, EndTag, Text });

const KINDS: Record<string, new (desk: Desk, fields: Fields) => Token> = {
  comments: Comment,
  doctype: Doctype,
  element: Element,
  endTag: EndTag,
  text: Text,
};

export function tokenFrom(kind: string, fields: Fields, desk: Desk): Token {
  return new (KINDS[kind] ?? DocumentEnd)(desk, fields);
}
