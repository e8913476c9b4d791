// Cloudflare's way to hash a body that is never all in memory.

import { type Bytes, HASHES, nameOf } from '../shared/algorithm.ts';
import { brand, toBytes } from '../shared/webidl.ts';

interface Hasher {
  (piece: Uint8Array): void;
  (end: undefined): Bytes;
}

declare const native: {
  hasher(name: string): Hasher;
};

const NAMES = [...HASHES, 'crc32', 'crc32c', 'crc64nvme'];

/** The class is made on demand, since its parent is costly to load. */
export function defineDigestStream(): object {
  const encoder = new (load('encoding').TextEncoder)();

  class DigestStream extends load('streams').WritableStream {
    readonly digest: Promise<ArrayBuffer>;
    readonly #progress: { bytes: number };

    constructor(algorithm: unknown) {
      const hasher = native.hasher(nameOf(algorithm, NAMES));
      const { promise, resolve, reject } = Promise.withResolvers<ArrayBuffer>();
      // Whoever wrote to the stream hears of a failure too, and may never ask for the digest.
      promise.catch(() => undefined);
      const progress = { bytes: 0 };
      super({
        write(chunk) {
          try {
            const bytes = typeof chunk === 'string' ? encoder.encode(chunk) : toBytes(chunk);
            hasher(bytes);
            progress.bytes += bytes.length;
          } catch (error) {
            reject(error);
            throw error;
          }
        },
        close() {
          resolve(hasher(undefined).buffer);
        },
        abort: reject,
      });
      this.digest = promise;
      this.#progress = progress;
    }

    get bytesWritten(): bigint {
      return BigInt(this.#progress.bytes);
    }
  }

  brand({ DigestStream });
  return DigestStream;
}
