import { toText } from '../shared/webidl.ts';
import { attach, reload, URLSearchParams } from './search-params.ts';

/** Both give the URL's parts in the order of `PARTS`, a line each, or nothing if it is invalid. */
declare const native: {
  parse(url: string, base: string | undefined): string | undefined;
  update(href: string, part: string, value: string): string | undefined;
};

const PARTS = [
  'href',
  'origin',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
] as const;

function parse(url: unknown, base: unknown): string | undefined {
  return native.parse(toText(url), base === undefined ? undefined : toText(base));
}

export class URL {
  #parts: string[];
  #params: URLSearchParams | undefined;

  declare href: string;
  declare readonly origin: string;
  declare protocol: string;
  declare username: string;
  declare password: string;
  declare pathname: string;
  declare hash: string;
  declare search: string;

  static {
    PARTS.forEach((part, index) => {
      const accessors: PropertyDescriptor = {
        get(this: URL) {
          return this.#parts[index];
        },
        set(this: URL, value: unknown) {
          this.#update(part, toText(value));
          if (this.#params && (part === 'href' || part === 'search')) reload(this.#params, this.search);
        },
        enumerable: true,
        configurable: true,
      };
      if (part === 'origin') delete accessors.set;
      Object.defineProperty(this.prototype, part, accessors);
    });
  }

  constructor(url: unknown, base?: unknown) {
    this.#parts = split(parse(url, base));
  }

  static canParse(url: unknown, base?: unknown): boolean {
    return parse(url, base) !== undefined;
  }

  static parse(url: unknown, base?: unknown): URL | null {
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  static createObjectURL(): never {
    throw new Error('URL.createObjectURL() is not implemented.');
  }

  static revokeObjectURL(): never {
    throw new Error('URL.revokeObjectURL() is not implemented.');
  }

  get searchParams(): URLSearchParams {
    return (this.#params ??= attach(new URLSearchParams(this.search), (query) => {
      this.#update('search', query);
    }));
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }

  #update(part: string, value: string): void {
    this.#parts = split(native.update(this.href, part, value));
  }
}

function split(parts: string | undefined): string[] {
  if (parts === undefined) throw new TypeError('Invalid URL string.');
  return parts.split('\n');
}
