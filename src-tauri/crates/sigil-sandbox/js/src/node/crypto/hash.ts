// Digests and HMACs.

import type { Done } from 'readable-stream/lib/stream.js';

import { coded, unsupported } from '../shared/errors.ts';
import { secretOf } from './key-object.ts';
import { LazyTransform } from './lazy-stream.ts';

interface Digester {
  (data: Uint8Array | string): void;
  (copy: true): Digester;
  (copy: false): Uint8Array;
}

declare const native: {
  digester(name: string, key: Uint8Array | undefined): Digester;
};

const { present, toBuffer } = load('node/buffer');

export const HASHES = `md5 sha1 sha224 sha256 sha384 sha512 sha512-224 sha512-256
  sha3-224 sha3-256 sha3-384 sha3-512`.split(/\s+/);

/** Those that keys can be derived and signatures made with: Web Crypto's name, and the size in bytes. */
const WEB_HASHES: Record<string, [string, number] | undefined> = {
  md5: ['MD5', 16],
  sha1: ['SHA-1', 20],
  sha256: ['SHA-256', 32],
  sha384: ['SHA-384', 48],
  sha512: ['SHA-512', 64],
};

/** OpenSSL has several spellings of each, such as `SHA-256` and `RSA-SHA256`. */
function plainName(algorithm: unknown): string {
  if (HASHES.includes(algorithm as string)) return algorithm as string;
  const name = String(algorithm)
    .toLowerCase()
    .replace(/^rsa-|^ecdsa-with-|withrsaencryption$/, '')
    .replace(/^sha2?-/, 'sha')
    .replace('/', '-');
  if (HASHES.includes(name)) return name;
  throw unsupported(`The digest "${String(algorithm)}"`, `There are ${HASHES.join(', ')}`);
}

export function webHash(algorithm: unknown): [name: string, size: number] {
  const found = WEB_HASHES[plainName(algorithm)];
  if (found) return found;
  throw unsupported(`This use of ${String(algorithm)}`, `There are ${Object.keys(WEB_HASHES).join(', ')}`);
}

class Digest extends LazyTransform {
  #digester: Digester;
  #isDone = false;

  constructor(digester: Digester) {
    super();
    this.#digester = digester;
  }

  update(data: unknown, encoding?: unknown): this {
    this.open()(typeof data === 'string' && encoding === undefined ? data : toBuffer(data, 'data', encoding));
    return this;
  }

  digest(encoding?: unknown): Uint8Array | string {
    const bytes = this.open()(false);
    this.#isDone = true;
    return present(bytes, encoding);
  }

  override _transform(chunk: Uint8Array, _: string, done: Done): void {
    this.#digester(chunk);
    done();
  }

  /** `digest` may still be called afterwards, as in Node. */
  override _flush(done: Done): void {
    this.push(present(this.#digester(false)));
    done();
  }

  protected open(): Digester {
    if (this.#isDone) throw coded('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
    return this.#digester;
  }
}

export class Hash extends Digest {
  constructor(algorithm: unknown) {
    super(
      algorithm instanceof Hash ? algorithm.open()(true) : native.digester(plainName(algorithm), undefined),
    );
  }

  copy(): Hash {
    return new Hash(this);
  }
}

export class Hmac extends Digest {
  constructor(algorithm: unknown, key: unknown, options?: { encoding?: string }) {
    super(native.digester(plainName(algorithm), secretOf(key, options?.encoding)));
  }
}
