import type { ReadableStream } from 'web-streams-polyfill';

import type { Blob } from '../blobs/index.ts';
import type { FormData } from '../forms/form-data.ts';
import { isWhole, type Whole } from '../shared/source.ts';
import type { Contents } from './contents.ts';
import { blockOf, Headers } from './headers.ts';
import { rethrowHere } from './places.ts';

declare const native: {
  encode(text: string): Uint8Array<ArrayBuffer>;
  /** As UTF-8, less a byte order mark, with U+FFFD for whatever is malformed. */
  decode: (content: Whole) => string;
};

const CONTENT_TYPE = '\ncontent-type:';

const parseJson = (content: Whole): unknown => JSON.parse(native.decode(content));

export let contentsOf: (body: Body) => Contents | null;

/** What `Request` and `Response` have in common. */
export abstract class Body {
  readonly #contents: Contents | null;

  static {
    contentsOf = (body) => body.#contents;
  }

  constructor(contents: Contents | null) {
    if (new.target === Body) throw new TypeError('Illegal constructor');
    this.#contents = contents;
  }

  abstract get headers(): Headers;

  get body(): ReadableStream | null {
    return this.#contents?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this.#contents?.used ?? false;
  }

  text(): Promise<string> {
    return this.#readAll(native.decode);
  }

  json(): Promise<unknown> {
    return this.#readAll(parseJson);
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    const content = this.#contents?.take() ?? '';
    if (typeof content === 'string') return native.encode(content);
    // A clone may hold the same bytes.
    return content instanceof Uint8Array
      ? content.slice()
      : load('pipes').collect(content).catch(rethrowHere());
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await this.bytes()).buffer;
  }

  blob(): Promise<Blob> {
    return load('blobs').blobOf(this);
  }

  formData(): Promise<FormData> {
    return load('forms').formOf(this).catch(rethrowHere());
  }

  async #readAll<T>(convert: (content: Whole) => T): Promise<T> {
    const content = this.#contents?.take() ?? '';
    if (isWhole(content)) return convert(content);
    return load('pipes').collect(content).then(convert).catch(rethrowHere());
  }
}

/** The block of a new request or response, with the body's own type unless `init` gives one. */
export function blockFor(init: unknown, type: string | undefined): string {
  const block = init === undefined ? '' : blockOf(new Headers(init));
  return type && !block.includes(CONTENT_TYPE) ? block + CONTENT_TYPE + type : block;
}
