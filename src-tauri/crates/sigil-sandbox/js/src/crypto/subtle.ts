import { promised, toBytes, toText } from '../shared/webidl.ts';
import { hashOf, nameOf, toParameters } from './algorithm.ts';
import * as hmac from './hmac.ts';
import { type CryptoKey, keyFrom, type Material, materialOf } from './key.ts';

declare const native: {
  digest(hash: string, data: Uint8Array): Uint8Array<ArrayBuffer>;
  /** In a time that depends only on the lengths. */
  equal(left: Uint8Array, right: Uint8Array): boolean;
};

const KEYED = ['HMAC'];

export class SubtleCrypto {
  digest(algorithm: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => native.digest(hashOf(algorithm), toBytes(data)).buffer);
  }

  generateKey(algorithm: unknown, extractable: unknown, usages: Iterable<unknown>): Promise<CryptoKey> {
    return promised(() => {
      nameOf(algorithm, KEYED);
      return keyFrom(
        hmac.generate(toParameters(algorithm), Boolean(extractable), Array.from(usages, toText)),
      );
    });
  }

  importKey(
    format: unknown,
    data: unknown,
    algorithm: unknown,
    extractable: unknown,
    usages: Iterable<unknown>,
  ): Promise<CryptoKey> {
    return promised(() => {
      nameOf(algorithm, KEYED);
      const wanted = Array.from(usages, toText);
      return keyFrom(hmac.read(toText(format), data, toParameters(algorithm), Boolean(extractable), wanted));
    });
  }

  exportKey(format: unknown, key: unknown): Promise<object> {
    return promised(() => {
      const material = materialOf(key);
      if (!material.extractable) throw new DOMException('The key is not extractable.', 'InvalidAccessError');
      return hmac.write(toText(format), material);
    });
  }

  sign(algorithm: unknown, key: unknown, data: unknown): Promise<ArrayBuffer> {
    return promised(() => hmac.sign(usable(algorithm, key, 'sign'), toBytes(data)).buffer);
  }

  verify(algorithm: unknown, key: unknown, signature: unknown, data: unknown): Promise<boolean> {
    return promised(() =>
      native.equal(hmac.sign(usable(algorithm, key, 'verify'), toBytes(data)), toBytes(signature)),
    );
  }

  /** Cloudflare's addition, which checks of webhook signatures lean on. */
  timingSafeEqual(left: unknown, right: unknown): boolean {
    const [a, b] = [toBytes(left), toBytes(right)];
    if (a.length !== b.length) throw new TypeError('Input buffers must have the same byte length.');
    return native.equal(a, b);
  }
}

function usable(algorithm: unknown, key: unknown, usage: string): Material {
  nameOf(algorithm, KEYED);
  const material = materialOf(key);
  if (!material.usages.includes(usage))
    throw new DOMException(`The key may not be used to ${usage}.`, 'InvalidAccessError');
  return material;
}
