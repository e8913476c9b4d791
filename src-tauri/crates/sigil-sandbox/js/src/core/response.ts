import { isObject, toOptions, toText } from '../shared/webidl.ts';
import { blockFor, Body, contentsOf } from './body.ts';
import { Contents } from './contents.ts';
import { cloneHeaders, type Headers, headersFrom, type LazyHeaders } from './headers.ts';
import { toUrl } from './request.ts';

// Taken before `Math` is withheld, so that a response does not load its group.
const { trunc } = Math;

export interface Fields {
  status: number;
  statusText: string;
  /** A block stands for headers that can be changed. */
  headers: LazyHeaders;
  contents: Contents | null;
  /** The body really is in the `Content-Encoding` that the headers name. */
  encoded: boolean;
  url?: string;
  redirected?: boolean;
}

/** In place of the constructor's first argument, says that the second is the finished fields. */
const READY = {};

/** Nothing, if `value` is not a response. */
export let fieldsOf: (value: unknown) => Fields | undefined;

export class Response extends Body {
  readonly #fields: Fields;

  static {
    fieldsOf = (value) => (isObject(value) && #fields in value ? value.#fields : undefined);
  }

  constructor(body?: unknown, init?: unknown) {
    const fields = body === READY ? (init as Fields) : combine(Contents.extract(body), init);
    super(fields.contents);
    this.#fields = fields;
  }

  static json(value: unknown, init?: unknown): Response {
    return jsonResponse(toText(JSON.stringify(value)), init);
  }

  static redirect(url: unknown, status: unknown = 302): Response {
    const code = Number(status);
    if (![301, 302, 303, 307, 308].includes(code)) {
      throw new RangeError(
        `${code} is not a redirect status code. It must be one of: 301, 302, 303, 307, or 308.`,
      );
    }
    return bodiless(code, headersFrom(`\nlocation:${toUrl(url)}`, true));
  }

  static error(): Response {
    return bodiless(0, headersFrom('', false));
  }

  get status(): number {
    return this.#fields.status;
  }

  get statusText(): string {
    return this.#fields.statusText;
  }

  get ok(): boolean {
    return this.#fields.status >= 200 && this.#fields.status < 300;
  }

  get headers(): Headers {
    const fields = this.#fields;
    return typeof fields.headers === 'string'
      ? (fields.headers = headersFrom(fields.headers, false))
      : fields.headers;
  }

  get url(): string {
    return this.#fields.url ?? '';
  }

  get redirected(): boolean {
    return this.#fields.redirected ?? false;
  }

  get type(): string {
    return this.#fields.status === 0 ? 'error' : 'default';
  }

  clone(): Response {
    const contents = contentsOf(this)?.clone() ?? null;
    return new Response(READY, { ...this.#fields, contents, headers: cloneHeaders(this.#fields.headers) });
  }
}

export function fetchedResponse(fields: Fields): Response {
  return new Response(READY, fields);
}

export function jsonResponse(json: string, init: unknown): Response {
  return new Response(READY, combine(new Contents(json, 'application/json'), init));
}

function bodiless(status: number, headers: Headers): Response {
  return new Response(READY, { status, statusText: '', headers, contents: null, encoded: false });
}

function combine(contents: Contents | null, init: unknown): Fields {
  if (init === undefined) {
    return {
      status: 200,
      statusText: '',
      headers: blockFor(undefined, contents?.type),
      contents,
      encoded: false,
    };
  }
  const options = toOptions(init);
  const status = options.status === undefined ? 200 : trunc(Number(options.status));
  if (!(status >= 200 && status <= 599)) {
    throw new RangeError(
      'Responses may only be constructed with status codes in the range 200 to 599, inclusive.',
    );
  }
  const statusText = options.statusText === undefined ? '' : toText(options.statusText);
  if (statusText && /[\0\r\n]/.test(statusText)) throw new TypeError('Invalid statusText');

  const headers = blockFor(options.headers, contents?.type);
  if (contents && (status === 204 || status === 205 || status === 304)) {
    if (!contents.isEmpty) {
      throw new TypeError('Response with null body status (101, 204, 205, or 304) cannot have a body.');
    }
    contents = null;
  }
  const encoded = fieldsOf(init)?.encoded ?? options.encodeBody === 'manual';
  return { status, statusText, headers, contents, encoded };
}
