import type { AbortSignal } from '../events/abort.ts';
import { isObject, toOptions, toText } from '../shared/webidl.ts';
import { blockFor, Body, contentsOf } from './body.ts';
import { Contents } from './contents.ts';
import { cloneHeaders, type Headers, headersFrom, type LazyHeaders, TOKEN } from './headers.ts';

declare const native: {
  /** The URL in its standard form, or nothing if it does not parse. */
  normalizeUrl(url: string): string | undefined;
};

/** A request that was given no signal makes one only when a script asks for it. */
export interface Cancellation {
  cancelled: boolean;
  controller: InstanceType<Groups['events']['AbortController']> | undefined;
}

function signalFor(cancellation: Cancellation): AbortSignal {
  const controller = (cancellation.controller ??= new (load('events').AbortController)());
  if (cancellation.cancelled) controller.abort();
  return controller.signal;
}

interface Fields {
  method: string;
  url: string;
  /** A block stands for headers that cannot be changed. */
  headers: LazyHeaders;
  contents: Contents | null;
  redirect: string;
  signal?: AbortSignal | undefined;
  cancellation?: Cancellation | undefined;
  cf?: unknown;
  cache?: unknown;
}

/** In place of the constructor's first argument, says that the second is the finished fields. */
const READY = {};

/** The signal that the script gave, if it gave one. */
export let signalOf: (request: Request) => AbortSignal | undefined;
let fieldsOf: (value: unknown) => Fields | undefined;

export class Request extends Body {
  readonly #fields: Fields;

  static {
    fieldsOf = (value) => (isObject(value) && #fields in value ? value.#fields : undefined);
    signalOf = (request) => request.#fields.signal;
  }

  constructor(input: unknown, init?: unknown) {
    const fields = input === READY ? (init as Fields) : combine(input, init);
    super(fields.contents);
    this.#fields = fields;
  }

  get method(): string {
    return this.#fields.method;
  }

  get url(): string {
    return this.#fields.url;
  }

  get headers(): Headers {
    return headersOf(this.#fields);
  }

  get redirect(): string {
    return this.#fields.redirect;
  }

  get signal(): AbortSignal {
    const fields = this.#fields;
    return fields.signal ?? signalFor((fields.cancellation ??= { cancelled: false, controller: undefined }));
  }

  get cf(): unknown {
    return this.#fields.cf;
  }

  get cache(): unknown {
    return this.#fields.cache;
  }

  clone(): Request {
    const contents = contentsOf(this)?.clone() ?? null;
    return requestFrom({ ...this.#fields, contents, headers: cloneHeaders(this.#fields.headers) });
  }
}

export function requestFrom(fields: Fields): Request {
  return new Request(READY, fields);
}

function headersOf(fields: Fields): Headers {
  return typeof fields.headers === 'string'
    ? (fields.headers = headersFrom(fields.headers, true))
    : fields.headers;
}

function combine(input: unknown, init: unknown): Fields {
  const base = fieldsOf(input);
  const url = base?.url ?? toUrl(input);
  const template = fieldsOf(init);
  const options: Record<string, unknown> = template ? { ...template, headers: headersOf(template) } : toOptions(init);

  const method = options.method === undefined ? (base?.method ?? 'GET') : toMethod(options.method);
  const redirect =
    options.redirect === undefined ? (base?.redirect ?? 'follow') : toRedirect(options.redirect);
  const signal = options.signal === undefined ? base?.signal : toSignal(options.signal);

  const given = options.body;
  const inherited = given === undefined ? (template ?? base)?.contents : undefined;
  if ((method === 'GET' || method === 'HEAD') && (inherited ?? given ?? null) !== null) {
    throw new TypeError('Request with a GET or HEAD method cannot have a body.');
  }
  if (inherited?.used) throw new TypeError('Cannot reconstruct a Request with a used body.');
  const contents = inherited ? new Contents(inherited.take()) : Contents.extract(given);
  const headers = headersFrom(blockFor(options.headers ?? (base && headersOf(base)), contents?.type), false);

  const cancellation = options.signal === null ? undefined : (template ?? base)?.cancellation;
  const { cf = base?.cf, cache = base?.cache } = options;
  if (cache !== undefined && cache !== 'no-store' && cache !== 'no-cache') {
    throw new TypeError(`Unsupported cache mode: ${toText(cache)}`);
  }
  // To ignore it would let a script believe that a response had been checked.
  if (options.integrity) throw new TypeError('The integrity option is not implemented.');
  return { method, url, headers, contents, redirect, signal, cancellation, cf, cache };
}

export function toUrl(value: unknown): string {
  const text = toText(value);
  const url = native.normalizeUrl(text);
  if (url === undefined) throw new TypeError(`Invalid URL: ${text}`);
  return url;
}

function toMethod(value: unknown): string {
  const method = toText(value);
  if (!TOKEN.test(method)) throw new TypeError(`Invalid HTTP method string: ${method}`);
  return method.toUpperCase();
}

function toRedirect(value: unknown): string {
  const mode = toText(value);
  if (mode === 'follow' || mode === 'manual' || mode === 'error') return mode;
  throw new TypeError('Invalid redirect value. Use "follow", "manual" or "error".');
}

function toSignal(value: unknown): AbortSignal | undefined {
  if (value === null) return undefined;
  if (value instanceof load('events').AbortSignal) return value;
  throw new TypeError('The signal is not an AbortSignal.');
}
