// The Encoding Standard, over the `encoding_rs` crate.

import { brand, toBytes, toOptions, toText } from '../shared/webidl.ts';

/** Decodes the next piece of one text. Gives nothing if that is malformed and errors are fatal. */
type Decode = (bytes: Uint8Array, last: boolean) => string | undefined;

declare const native: {
  encode(text: string): Uint8Array<ArrayBuffer>;
  encodingName(label: string): string | undefined;
  decoder(encoding: string, fatal: boolean, ignoreBom: boolean): Decode;
};

const UTF_8 = 'utf-8';

class TextEncoder {
  get encoding(): string {
    return UTF_8;
  }

  encode(input: unknown = ''): Uint8Array<ArrayBuffer> {
    return native.encode(toText(input));
  }

  encodeInto(input: unknown, destination: unknown): { read: number; written: number } {
    const room = toBytes(destination);
    // No character is shorter in bytes than in code units, and one more keeps a pair together.
    const bytes = native.encode(toText(input).slice(0, room.length + 1));
    let written = Math.min(bytes.length, room.length);
    while (isContinuation(bytes[written] ?? 0)) written--;
    const fitting = bytes.subarray(0, written);
    room.set(fitting);
    const read = fitting.reduce(
      (units, byte) => units + (isContinuation(byte) ? 0 : byte >= 0xf0 ? 2 : 1),
      0,
    );
    return { read, written };
  }
}

function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBom: boolean;
  /** Kept between calls while a text arrives in pieces. */
  #decode: Decode | undefined;

  constructor(label: unknown = UTF_8, options?: unknown) {
    const encoding = native.encodingName(toText(label));
    if (!encoding) throw new RangeError(`"${toText(label)}" is not a valid encoding.`);
    const { fatal, ignoreBOM } = toOptions(options);
    this.#encoding = encoding;
    this.#fatal = Boolean(fatal);
    this.#ignoreBom = Boolean(ignoreBOM);
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBom;
  }

  decode(input?: unknown, options?: unknown): string {
    const last = !toOptions(options).stream;
    const bytes = input === undefined ? new Uint8Array() : toBytes(input);
    const decode = this.#decode ?? native.decoder(this.#encoding, this.#fatal, this.#ignoreBom);
    const text = decode(bytes, last);
    this.#decode = last || text === undefined ? undefined : decode;
    if (text === undefined) throw new TypeError('Failed to decode input.');
    return text;
  }
}

const group = { TextDecoder, TextEncoder };
brand(group);

export type { TextDecoder };
export type Group = typeof group;
provide(group);
