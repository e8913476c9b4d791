// Keys from passwords and other secrets.

import { coded, toInteger } from '../shared/errors.ts';
import { withCallback } from '../shared/functions.ts';
import { webHash } from './hash.ts';
import { secretOf } from './key-object.ts';

type Bytes = Uint8Array<ArrayBuffer>;

declare const native: {
  pbkdf2(hash: string, key: Bytes, salt: Bytes, iterations: number, length: number): Bytes | undefined;
  hkdf(hash: string, key: Uint8Array, salt: Bytes, info: Bytes, length: number): Bytes | undefined;
  scrypt(
    key: Bytes,
    salt: Bytes,
    logCost: number,
    size: number,
    parallel: number,
    length: number,
  ): Bytes | undefined;
};

const { toBuffer } = load('node/buffer');

const MAX_COUNT = 2 ** 31 - 1;

function pbkdf2Sync(password: unknown, salt: unknown, iterations: unknown, length: unknown, digest: unknown) {
  const derived = native.pbkdf2(
    webHash(digest)[0],
    toBuffer(password, 'password'),
    toBuffer(salt, 'salt'),
    toInteger(iterations, 'iterations', 1, MAX_COUNT),
    toInteger(length, 'keylen', 0, MAX_COUNT),
  );
  return toBuffer(derived, 'derived');
}

function hkdfSync(digest: unknown, key: unknown, salt: unknown, info: unknown, length: unknown): ArrayBuffer {
  const count = toInteger(length, 'length', 0, MAX_COUNT);
  const [hash, size] = webHash(digest);
  const derived =
    count <= 255 * size &&
    native.hkdf(hash, secretOf(key), toBuffer(salt, 'salt'), toBuffer(info, 'info'), count);
  if (!derived) throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
  return derived.buffer;
}

function scryptSync(
  password: unknown,
  salt: unknown,
  length: unknown,
  options: Record<string, unknown> = {},
) {
  const cost = toInteger(options.N ?? options.cost ?? 16384, 'N', 0, MAX_COUNT);
  const size = toInteger(options.r ?? options.blockSize ?? 8, 'r', 0, MAX_COUNT);
  const parallel = toInteger(options.p ?? options.parallelization ?? 1, 'p', 0, MAX_COUNT);
  const count = toInteger(length, 'keylen', 0, MAX_COUNT);
  const invalid = (problem: string) =>
    coded('ERR_CRYPTO_INVALID_SCRYPT_PARAMS', `Invalid scrypt params: ${problem}`, RangeError);
  if (cost < 2 || (cost & (cost - 1)) !== 0) throw invalid('N must be a power of two');
  if (128 * size * (cost + parallel + 2) > Number(options.maxmem ?? 32 << 20))
    throw invalid('memory limit exceeded');
  const [key, seed] = [toBuffer(password, 'password'), toBuffer(salt, 'salt')];
  const derived = count === 0 ? '' : native.scrypt(key, seed, 31 - Math.clz32(cost), size, parallel, count);
  if (derived === undefined) throw invalid('N × r × p must be from 2 to 2 ** 22');
  return toBuffer(derived, 'derived');
}

export const derivation = {
  hkdf: withCallback(hkdfSync),
  hkdfSync,
  pbkdf2: withCallback(pbkdf2Sync),
  pbkdf2Sync,
  scrypt: withCallback(scryptSync),
  scryptSync,
};
