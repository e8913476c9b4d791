// `node:crypto`, over the `sigil-crypto` crate. Every form does its work at once.

import * as constants from 'unenv/node/internal/crypto/constants';

import { viewOf } from '../../shared/webidl.ts';
import { coded, refusals, toInteger, wrongType } from '../shared/errors.ts';
import { withCallback, withOptionalCallback } from '../shared/functions.ts';
import { Cipheriv, CIPHERS, Decipheriv } from './cipher.ts';
import { derivation } from './derivation.ts';
import { Hash, HASHES, Hmac } from './hash.ts';
import { KeyObject, pairKeyOf, secretOf } from './key-object.ts';
import { CURVES, pairs } from './pairs.ts';
import { random, randomBytes } from './random.ts';
import { Sign, sign, Verify, verify } from './signing.ts';

declare const native: {
  equal(left: Uint8Array, right: Uint8Array): boolean;
};

function timingSafeEqual(left: unknown, right: unknown): boolean {
  const [one, other] = [viewOf(left), viewOf(right)];
  if (!one || !other)
    throw wrongType(one ? 'buf2' : 'buf1', 'an ArrayBuffer or a view of one', one ? right : left);
  if (one.length !== other.length) {
    throw coded(
      'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
      'Input buffers must have the same byte length',
      RangeError,
    );
  }
  return native.equal(one, other);
}

function generateKeySync(_: unknown, { length }: { length: unknown }): KeyObject {
  return new KeyObject(randomBytes(toInteger(length, 'options.length', 8) >>> 3));
}

const webcrypto = load('crypto').crypto;

const crypto: object = {
  ...derivation,
  ...pairs,
  ...random,
  Cipheriv,
  Decipheriv,
  Hash,
  Hmac,
  KeyObject,
  Sign,
  Verify,
  constants: { ...constants },
  createCipheriv: (...args: unknown[]) => new Cipheriv(...args),
  createDecipheriv: (...args: unknown[]) => new Decipheriv(...args),
  createHash: (algorithm: unknown) => new Hash(algorithm),
  createHmac: (algorithm: unknown, key: unknown, options?: object) => new Hmac(algorithm, key, options),
  createPrivateKey: (key: unknown) => new KeyObject(pairKeyOf(key, 'private')),
  createPublicKey: (key: unknown) => new KeyObject(pairKeyOf(key, 'public')),
  createSecretKey: (key: unknown, encoding?: unknown) =>
    new KeyObject(new Uint8Array(secretOf(key, encoding))),
  createSign: (algorithm: unknown) => new Sign(algorithm),
  createVerify: (algorithm: unknown) => new Verify(algorithm),
  generateKey: withCallback(generateKeySync),
  generateKeySync,
  getCiphers: () => [...CIPHERS],
  getCurves: () => [...CURVES],
  getFips: () => 0,
  getHashes: () => [...HASHES],
  hash: (algorithm: unknown, data: unknown, encoding = 'hex') =>
    new Hash(algorithm).update(data).digest(encoding),
  sign: withOptionalCallback(sign),
  subtle: webcrypto.subtle,
  timingSafeEqual,
  verify: withOptionalCallback(verify),
  webcrypto,
  ...refusals('crypto', 'privateEncrypt publicDecrypt', 'Use sign and verify'),
  ...refusals(
    'crypto',
    'DiffieHellman createDiffieHellman createDiffieHellmanGroup getDiffieHellman',
    'Use createECDH',
  ),
  ...refusals(
    'crypto',
    'Certificate X509Certificate checkPrime checkPrimeSync generatePrime generatePrimeSync getCipherInfo',
    'Import a package such as node-forge',
  ),
};

const group = { crypto };

export type Group = typeof group;
provide(group);
