// The head and body of a request while a script writes them.

import type { Done } from 'readable-stream/lib/stream.js';

import { coded } from '../shared/errors.ts';

export type HeaderValue = string | number | string[];

const TOKEN = /^[\^`\w!#$%&'*+.|~-]+$/;

export function validateHeaderName(name: unknown): void {
  if (typeof name !== 'string' || !TOKEN.test(name)) {
    throw coded(
      'ERR_INVALID_HTTP_TOKEN',
      `Header name must be a valid HTTP token ["${String(name)}"]`,
      TypeError,
    );
  }
}

export function validateHeaderValue(name: string, value: HeaderValue | undefined): void {
  if (value === undefined) {
    throw coded('ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`, TypeError);
  }
  if (/[^\t\x20-\x7e\x80-\xff]/.test(String(value))) {
    throw coded('ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`, TypeError);
  }
}

export class OutgoingMessage extends load('node/stream').stream.Writable {
  headersSent = false;
  /** The body is sent once it is whole. */
  protected readonly chunks: Uint8Array[] = [];
  readonly #headers = new Map<string, [name: string, value: HeaderValue]>();

  constructor() {
    super({ autoDestroy: false });
  }

  get finished(): boolean {
    return this.writableEnded;
  }

  setHeader(name: string, value: HeaderValue): this {
    if (this.headersSent) throw coded('ERR_HTTP_HEADERS_SENT', 'Cannot set headers after they are sent');
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  appendHeader(name: string, value: HeaderValue): this {
    const before = this.getHeader(name);
    return this.setHeader(name, before === undefined ? value : [before, value].flat().map(String));
  }

  getHeader(name: string): HeaderValue | undefined {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  getHeaders(): Record<string, HeaderValue> {
    return Object.fromEntries(Array.from(this.#headers, ([key, [, value]]) => [key, value]));
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames(): string[] {
    return Array.from(this.#headers.values(), ([name]) => name);
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(name.toLowerCase());
  }

  removeHeader(name: string): void {
    this.#headers.delete(name.toLowerCase());
  }

  flushHeaders(): void {
    this.headersSent = true;
  }

  override _write(chunk: Uint8Array, _: string, done: Done): void {
    this.chunks.push(chunk);
    done();
  }
}
