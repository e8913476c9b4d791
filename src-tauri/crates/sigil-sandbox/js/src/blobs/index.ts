// `Blob` and `File`. Their bytes never change, so slices and bodies share them.

import type { ReadableStream } from 'web-streams-polyfill';

import type { Body } from '../core/body.ts';
import { concatenate } from '../shared/bytes.ts';
import { formatMediaType, parseMediaType } from '../shared/media-type.ts';
import { brand, isObject, toOptions, toText, viewOf } from '../shared/webidl.ts';

declare const native: {
  encode(text: string): Uint8Array<ArrayBuffer>;
  /** As UTF-8, less a byte order mark, with U+FFFD for whatever is malformed. */
  decode(bytes: Uint8Array): string;
};

/** Nothing, if `value` is not a blob. */
let bytesOf: (value: unknown) => Uint8Array | undefined;
/** Gives a new blob bytes that nothing will change, and a type that is left as it is. */
let fill: <Filled extends Blob>(blob: Filled, bytes: Uint8Array, type: string) => Filled;

class Blob {
  #bytes: Uint8Array;
  #type: string;

  static {
    bytesOf = (value) => (isObject(value) && #bytes in value ? value.#bytes : undefined);
    fill = (blob, bytes, type) => {
      blob.#bytes = bytes;
      blob.#type = type;
      return blob;
    };
  }

  constructor(parts: unknown = [], options?: unknown) {
    if (!Array.isArray(parts)) throw new TypeError('The parts of a Blob must be an array, as in [text].');
    this.#bytes = concatenate(
      Array.from(parts, (part) => bytesOf(part) ?? viewOf(part) ?? native.encode(toText(part))),
    );
    this.#type = toType(toOptions(options).type);
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start = 0, end = Infinity, type?: unknown): Blob {
    return fill(new Blob(), this.#bytes.subarray(Math.round(start), Math.round(end)), toType(type));
  }

  text(): Promise<string> {
    return Promise.resolve(textOf(this.#bytes));
  }

  bytes(): Promise<Uint8Array> {
    return Promise.resolve(this.#bytes.slice());
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return Promise.resolve(this.#bytes.slice().buffer);
  }

  stream(): ReadableStream {
    return load('streams').streamOf(this.#bytes);
  }
}

class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(parts: unknown, name: unknown, options?: unknown) {
    if (name === undefined) throw new TypeError('A File needs a name.');
    super(parts, options);
    const { lastModified = Date.now() } = toOptions(options);
    this.#name = toText(name);
    this.#lastModified = Number(lastModified) || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

function toType(value: unknown = ''): string {
  const type = toText(value);
  return /^[ -~]*$/.test(type) ? type.toLowerCase() : '';
}

/** Unlike a body, keeps a byte order mark. */
function textOf(bytes: Uint8Array): string {
  const marked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return (marked ? '\ufeff' : '') + native.decode(bytes);
}

async function blobOf(body: Body): Promise<Blob> {
  const type = parseMediaType(body.headers.get('content-type'));
  return fill(new Blob(), await body.bytes(), type ? formatMediaType(type) : '');
}

brand({ Blob, File });

const group = { Blob, File, blobOf, bytesOf, fill, textOf };

export type { Blob, File };
export type Group = typeof group;
provide(group);
