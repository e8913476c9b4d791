// Web Crypto, over the `sigil-crypto` crate. What needs a key is in the group `keys`.

import { brand, toBytes } from '../shared/webidl.ts';
import { defineDigestStream } from './digest-stream.ts';
import { CryptoKey, keyFrom, materialOf } from './key.ts';
import { SubtleCrypto } from './subtle.ts';

declare const native: {
  random(length: number): Uint8Array;
};

const MAX_RANDOM_BYTES = 65536;
const INTEGER_ARRAY = /^\[object (Big)?(Int|Uint)\d+(Clamped)?Array\]$/;

class Crypto {
  readonly #subtle = new SubtleCrypto();
  #DigestStream: object | undefined;

  get subtle(): SubtleCrypto {
    return this.#subtle;
  }

  get DigestStream(): object {
    return (this.#DigestStream ??= defineDigestStream());
  }

  getRandomValues<View>(view: View): View {
    const bytes = toBytes(view);
    if (!INTEGER_ARRAY.test(Object.prototype.toString.call(view))) {
      throw new DOMException('getRandomValues() needs an array of integers.', 'TypeMismatchError');
    }
    if (bytes.length > MAX_RANDOM_BYTES) {
      throw new DOMException(
        `getRandomValues() gives at most ${MAX_RANDOM_BYTES} bytes.`,
        'QuotaExceededError',
      );
    }
    bytes.set(native.random(bytes.length));
    return view;
  }

  randomUUID(): string {
    const VERSION_AT = 6;
    const VARIANT_AT = 8;
    return native
      .random(16)
      .map((byte, at) =>
        at === VERSION_AT ? (byte & 0x0f) | 0x40 : at === VARIANT_AT ? (byte & 0x3f) | 0x80 : byte,
      )
      .toHex()
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
}

const classes = { Crypto, CryptoKey, SubtleCrypto };
brand(classes);

const group = { ...classes, crypto: new Crypto(), keyFrom, materialOf };

export type Group = typeof group;
provide(group);
