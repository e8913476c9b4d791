// Buffer's encodings. Every loop over bytes is native, or one of the engine's built-ins.

import { coded } from '../shared/errors.ts';

declare const native: Record<'encodeUtf8' | 'encodeUtf16' | 'encodeLatin1', (text: string) => ArrayBuffer> &
  Record<'decodeUtf8' | 'decodeUtf16' | 'decodeLatin1' | 'decodeAscii', (bytes: Uint8Array) => string> & {
    utf8Length(text: string): number;
  };

export interface Encoding {
  encode(text: string): ArrayBuffer;
  decode(bytes: Uint8Array): string;
  byteLength(text: string): number;
  /** The greatest length up to `room` that cuts no character of `bytes` in two. */
  fit?(bytes: Uint8Array, room: number): number;
}

const { toBase64, toHex } = Uint8Array.prototype;

function exactly(bytes: Uint8Array<ArrayBuffer>): ArrayBuffer {
  return bytes.length === bytes.buffer.byteLength ? bytes.buffer : bytes.slice().buffer;
}

/** Node takes both alphabets, passes over anything else, and stops at the first padding. */
function encodeBase64(text: string): ArrayBuffer {
  const alphabet = text.includes('-') || text.includes('_') ? 'base64url' : 'base64';
  try {
    return exactly(Uint8Array.fromBase64(text, { alphabet }));
  } catch {
    const [unpadded = ''] = text.split('=', 1);
    const digits = unpadded
      .replaceAll('-', '+')
      .replaceAll('_', '/')
      .replace(/[^A-Za-z0-9+/]+/g, '');
    return exactly(Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits));
  }
}

/** Node stops at the first pair that is not hexadecimal. */
function encodeHex(text: string): ArrayBuffer {
  try {
    return exactly(Uint8Array.fromHex(text));
  } catch {
    return exactly(Uint8Array.fromHex(text.slice(0, text.search(/[^0-9a-f]|$/i) & ~1)));
  }
}

function base64Length(text: string): number {
  const padding = text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0;
  return Math.floor(((text.length - padding) * 3) / 4);
}

const utf8: Encoding = {
  encode: native.encodeUtf8,
  decode: native.decodeUtf8,
  byteLength: native.utf8Length,
  fit(bytes, room) {
    while (((bytes[room] ?? 0) & 0xc0) === 0x80) room--;
    return room;
  },
};

export const utf16: Encoding = {
  encode: native.encodeUtf16,
  decode: native.decodeUtf16,
  byteLength: (text) => text.length * 2,
  fit: (_, room) => room & ~1,
};

const latin1: Encoding = {
  encode: native.encodeLatin1,
  decode: native.decodeLatin1,
  byteLength: (text) => text.length,
};

const ENCODINGS = new Map<unknown, Encoding>([
  [undefined, utf8],
  ...Object.entries({
    utf8,
    'utf-8': utf8,
    utf16le: utf16,
    'utf-16le': utf16,
    ucs2: utf16,
    'ucs-2': utf16,
    latin1,
    binary: latin1,
    ascii: { ...latin1, decode: native.decodeAscii },
    hex: { encode: encodeHex, decode: (bytes) => toHex.call(bytes), byteLength: (text) => text.length >>> 1 },
    base64: { encode: encodeBase64, decode: (bytes) => toBase64.call(bytes), byteLength: base64Length },
    base64url: {
      encode: encodeBase64,
      decode: (bytes) => toBase64.call(bytes, { alphabet: 'base64url', omitPadding: true }),
      byteLength: base64Length,
    },
  } satisfies Record<string, Encoding>),
]);

export function findEncoding(name: unknown): Encoding | undefined {
  return ENCODINGS.get(name) ?? ENCODINGS.get(String(name).toLowerCase());
}

export function encodingNamed(name: unknown): Encoding {
  const encoding = findEncoding(name);
  if (!encoding) throw coded('ERR_UNKNOWN_ENCODING', `Unknown encoding: ${String(name)}`, TypeError);
  return encoding;
}

/** Where text becomes bytes, anything but the name of an encoding means UTF-8. */
export function encodingOr(name: unknown): Encoding {
  return typeof name === 'string' && name !== '' ? encodingNamed(name) : utf8;
}
