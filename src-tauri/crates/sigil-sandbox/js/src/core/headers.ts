import { isObject, toPairs, toText } from '../shared/webidl.ts';

export const TOKEN = /^[!#$%&'*+\-.^_`|~\w]+$/;
const PADDING = /^[ \t\r\n]+|[ \t\r\n]+$/g;
const SET_COOKIE = 'set-cookie';

export let headersFrom: (block: string, immutable: boolean) => Headers;
export let blockOf: (headers: LazyHeaders) => string;
export let cloneHeaders: (headers: LazyHeaders) => LazyHeaders;

/** Most requests and responses never have their headers looked at, so they keep only the block. */
export type LazyHeaders = Headers | string;

export class Headers {
  /**
   * `\nname:value` for each header, with names in lower case. That is how headers cross to the
   * parent, and for a few dozen the engine's own search is quicker than building any table.
   */
  #block = '';
  #immutable = false;

  static {
    headersFrom = (block, immutable) => {
      const headers = new Headers();
      headers.#block = block;
      headers.#immutable = immutable;
      return headers;
    };
    blockOf = (headers) => (typeof headers === 'string' ? headers : headers.#block);
    cloneHeaders = (headers) =>
      typeof headers === 'string' ? headers : headersFrom(headers.#block, headers.#immutable);
  }

  constructor(init?: unknown) {
    if (init === undefined) return;
    if (!isObject(init)) throw new TypeError('Headers can only be made from a sequence or an object.');
    if (#block in init) {
      this.#block = init.#block;
    } else {
      for (const pair of toPairs(init, 'Headers')) this.#block += toLabel(pair[0]) + toValue(pair[1]);
    }
  }

  get(name: unknown): string | null {
    const values = valuesOf(this.#block, toLabel(name));
    return values.length > 0 ? values.join(', ') : null;
  }

  getSetCookie(): string[] {
    return valuesOf(this.#block, toLabel(SET_COOKIE));
  }

  getAll(name: unknown): string[] {
    if (toText(name).toLowerCase() === SET_COOKIE) return this.getSetCookie();
    throw new TypeError('getAll() can only be used with the header name "Set-Cookie".');
  }

  has(name: unknown): boolean {
    return this.#block.includes(toLabel(name));
  }

  set(name: unknown, value: unknown): void {
    const label = toLabel(name);
    const line = label + toValue(value);
    this.#change(without(this.#block, label) + line);
  }

  append(name: unknown, value: unknown): void {
    const line = toLabel(name) + toValue(value);
    this.#change(this.#block + line);
  }

  delete(name: unknown): void {
    const label = toLabel(name);
    this.#change(without(this.#block, label));
  }

  forEach(callback: (value: string, name: string, headers: this) => void, thisArg?: unknown): void {
    for (const [name, value] of sorted(this.#block)) callback.call(thisArg, value, name, this);
  }

  entries(): IteratorObject<[string, string]> {
    return sorted(this.#block).values();
  }

  keys(): IteratorObject<string> {
    return this.entries().map(([name]) => name);
  }

  values(): IteratorObject<string> {
    return this.entries().map(([, value]) => value);
  }

  [Symbol.iterator](): IteratorObject<[string, string]> {
    return this.entries();
  }

  #change(block: string): void {
    if (this.#immutable) throw new TypeError("Can't modify immutable headers.");
    this.#block = block;
  }
}

function endOfLine(block: string, from: number): number {
  const end = block.indexOf('\n', from + 1);
  return end < 0 ? block.length : end;
}

function valuesOf(block: string, label: string): string[] {
  const values = [];
  for (let at = block.indexOf(label); at >= 0; at = block.indexOf(label, at + 1)) {
    values.push(block.slice(at + label.length, endOfLine(block, at)));
  }
  return values;
}

function without(block: string, label: string): string {
  for (let at = block.indexOf(label); at >= 0; at = block.indexOf(label, at)) {
    block = block.slice(0, at) + block.slice(endOfLine(block, at));
  }
  return block;
}

/** In the order of their names, with the values of each joined, except for cookies. */
function sorted(block: string): [string, string][] {
  const names = new Set(block.match(/\n[^:]+:/g)?.map((label) => label.slice(1, -1)));
  return [...names].sort().flatMap((name) => {
    const values = valuesOf(block, `\n${name}:`);
    return (name === SET_COOKIE ? values : [values.join(', ')]).map((value): [string, string] => [
      name,
      value,
    ]);
  });
}

/** What a header's line begins with. */
function toLabel(value: unknown): string {
  const name = toText(value);
  if (!TOKEN.test(name)) throw new TypeError('Invalid header name.');
  return `\n${name.toLowerCase()}:`;
}

function toValue(value: unknown): string {
  let text = toText(value);
  if (text.trim() !== text) text = text.replace(PADDING, '');
  if (text.includes('\n') || text.includes('\r') || text.includes('\0'))
    throw new TypeError('Invalid header value.');
  return text;
}
