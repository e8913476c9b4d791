import { isObject, toPairs, toText } from "../shared/webidl.ts";

export const TOKEN = /^[!#$%&'*+\-.^_`|~\w]+$/;
const PADDING = /^[ \t\r\n]+|[ \t\r\n]+$/g;
const FORBIDDEN = /[\0\r\n]/;
const SET_COOKIE = "set-cookie";

/** A block is the form in which headers cross to the engine: names and values, a line each. */
export let headersFrom: (block: string, immutable: boolean) => Headers;
export let blockOf: (headers: Headers) => string;
export let cloneHeaders: (headers: Headers) => Headers;

export class Headers {
  /** Stands for the headers until they are first looked into. */
  #block = "";
  #map: Map<string, string[]> | undefined;
  #immutable = false;

  static {
    headersFrom = (block, immutable) => {
      const headers = new Headers();
      headers.#block = block;
      headers.#immutable = immutable;
      return headers;
    };
    blockOf = (headers) => {
      let block = headers.#block;
      headers.#map?.forEach((values, name) => {
        for (const value of values) block += `${name}\n${value}\n`;
      });
      return block;
    };
    cloneHeaders = (headers) => headersFrom(blockOf(headers), headers.#immutable);
  }

  constructor(init?: unknown) {
    if (init === undefined) return;
    if (!isObject(init)) throw new TypeError("Headers can only be made from a sequence or an object.");
    if (#block in init) {
      this.#block = blockOf(init);
    } else {
      for (const [name, value] of toPairs(init, "Headers")) this.#block += `${toName(name)}\n${toValue(value)}\n`;
    }
  }

  get(name: unknown): string | null {
    return this.#read().get(toName(name))?.join(", ") ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#read().get(SET_COOKIE) ?? [])];
  }

  getAll(name: unknown): string[] {
    if (toName(name) !== SET_COOKIE) throw new TypeError('getAll() can only be used with the header name "Set-Cookie".');
    return this.getSetCookie();
  }

  has(name: unknown): boolean {
    return this.#read().has(toName(name));
  }

  set(name: unknown, value: unknown): void {
    this.#write().set(toName(name), [toValue(value)]);
  }

  append(name: unknown, value: unknown): void {
    add(this.#write(), toName(name), toValue(value));
  }

  delete(name: unknown): void {
    this.#write().delete(toName(name));
  }

  forEach(callback: (value: string, name: string, headers: this) => void, thisArg?: unknown): void {
    for (const [name, value] of this.#sorted()) callback.call(thisArg, value, name, this);
  }

  entries(): IteratorObject<[string, string]> {
    return this.#sorted().values();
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

  #read(): Map<string, string[]> {
    if (this.#map) return this.#map;
    const map = new Map<string, string[]>();
    const lines = this.#block.split("\n");
    for (let at = 1; at < lines.length; at += 2) add(map, lines[at - 1] ?? "", lines[at] ?? "");
    this.#block = "";
    return (this.#map = map);
  }

  #write(): Map<string, string[]> {
    if (this.#immutable) throw new TypeError("Can't modify immutable headers.");
    return this.#read();
  }

  #sorted(): [string, string][] {
    return [...this.#read()]
      .sort(([left], [right]) => (left < right ? -1 : 1))
      .flatMap(([name, values]) =>
        (name === SET_COOKIE ? values : [values.join(", ")]).map((value): [string, string] => [name, value]),
      );
  }
}

/** Whether the header is present, without splitting the block where a glance can tell. */
export function hasHeader(headers: Headers, name: string): boolean {
  const block = blockOf(headers);
  return block.startsWith(`${name}\n`) || (block.includes(`\n${name}\n`) && headers.has(name));
}

function add(map: Map<string, string[]>, name: string, value: string): void {
  const values = map.get(name);
  if (values) values.push(value);
  else map.set(name, [value]);
}

function toName(value: unknown): string {
  const name = toText(value);
  if (!TOKEN.test(name)) throw new TypeError("Invalid header name.");
  return name.toLowerCase();
}

function toValue(value: unknown): string {
  let text = toText(value);
  if (text.trim() !== text) text = text.replace(PADDING, "");
  if (FORBIDDEN.test(text)) throw new TypeError("Invalid header value.");
  return text;
}
