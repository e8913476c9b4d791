import { isObject, toPairs, toText } from '../shared/webidl.ts';

declare const native: {
  parseQuery(query: string): Pair[];
  escape(text: string): string;
};

type Pair = [name: string, value: string];

/** Ties the parameters to a URL, which is told of each change. */
export let attach: (params: URLSearchParams, onChange: (query: string) => void) => URLSearchParams;
export let reload: (params: URLSearchParams, search: string) => void;

export class URLSearchParams {
  #pairs: Pair[];
  #onChange: ((query: string) => void) | undefined;

  static {
    attach = (params, onChange) => {
      params.#onChange = onChange;
      return params;
    };
    reload = (params, search) => {
      params.#pairs = parse(search);
    };
  }

  constructor(init: unknown = '') {
    this.#pairs = isObject(init)
      ? toPairs(init, 'URLSearchParams').map(([name, value]) => [toUnicode(name), toUnicode(value)])
      : parse(toText(init));
  }

  get size(): number {
    return this.#pairs.length;
  }

  get(name: unknown): string | null {
    return this.#pairs.find(matching(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#pairs.filter(matching(name)).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(matching(name, value));
  }

  append(name: unknown, value: unknown): void {
    this.#pairs.push([toUnicode(name), toUnicode(value)]);
    this.#changed();
  }

  set(name: unknown, value: unknown): void {
    const matches = matching(name);
    const first = this.#pairs.find(matches);
    if (first) {
      first[1] = toUnicode(value);
      this.#keep((pair) => pair === first || !matches(pair));
    } else {
      this.#pairs.push([toUnicode(name), toUnicode(value)]);
      this.#changed();
    }
  }

  delete(name: unknown, value?: unknown): void {
    const matches = matching(name, value);
    this.#keep((pair) => !matches(pair));
  }

  sort(): void {
    this.#pairs.sort(([left], [right]) => Number(left > right) - Number(left < right));
    this.#changed();
  }

  forEach(callback: (value: string, name: string, params: this) => void, thisArg?: unknown): void {
    for (const [name, value] of this.#entries()) callback.call(thisArg, value, name, this);
  }

  entries(): Generator<Pair, void> {
    return this.#entries();
  }

  keys(): IteratorObject<string> {
    return this.#entries().map(([name]) => name);
  }

  values(): IteratorObject<string> {
    return this.#entries().map(([, value]) => value);
  }

  [Symbol.iterator](): Generator<Pair, void> {
    return this.#entries();
  }

  toString(): string {
    return this.#text();
  }

  /**
   * Sees changes that are made while it runs, as the standard has it. The public methods do not call
   * one another, since a subclass may replace any of them.
   */
  *#entries(): Generator<Pair, void> {
    for (let index = 0, pair; (pair = this.#pairs[index]); index++) yield [pair[0], pair[1]];
  }

  #text(): string {
    return this.#pairs.map(([name, value]) => `${native.escape(name)}=${native.escape(value)}`).join('&');
  }

  #keep(wanted: (pair: Pair) => boolean): void {
    this.#pairs = this.#pairs.filter(wanted);
    this.#changed();
  }

  #changed(): void {
    this.#onChange?.(this.#text());
  }
}

function parse(search: string): Pair[] {
  return native.parseQuery(search.startsWith('?') ? search.slice(1) : search);
}

function toUnicode(value: unknown): string {
  return toText(value).toWellFormed();
}

function matching(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = toUnicode(name);
  const wantedValue = value === undefined ? undefined : toUnicode(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}
