import { type Bytes, HASHES, nameOf } from '../shared/algorithm.ts';
import { promised, toBytes } from '../shared/webidl.ts';

declare const native: {
  digest(hash: string, data: Uint8Array): Bytes;
  /** In a time that depends only on the lengths. */
  equal(left: Uint8Array, right: Uint8Array): boolean;
};

const KEYED: (keyof Groups['keys'])[] = [
  'decrypt',
  'deriveBits',
  'deriveKey',
  'encrypt',
  'exportKey',
  'generateKey',
  'importKey',
  'sign',
  'unwrapKey',
  'verify',
  'wrapKey',
];

export class SubtleCrypto {
  static {
    for (const name of KEYED) {
      const value = (...args: unknown[]) =>
        promised(() => Reflect.apply(load('keys')[name], undefined, args) as unknown);
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }

  digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => native.digest(nameOf(algorithm, HASHES), toBytes(data)).buffer);
  }

  /** Cloudflare's addition, which checks of webhook signatures lean on. */
  timingSafeEqual(left: unknown, right: unknown): boolean {
    const [a, b] = [toBytes(left), toBytes(right)];
    if (a.length !== b.length) throw new TypeError('Input buffers must have the same byte length.');
    return native.equal(a, b);
  }
}
