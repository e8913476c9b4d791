// The methods of `crypto.subtle` that take or make a key. They return and throw; it makes promises.

import type { CryptoKey } from '../crypto/key.ts';
import {
  type Algorithm,
  type Bytes,
  fail,
  type Material,
  nameOf,
  type Parameters,
  type Rights,
  toParameters,
} from '../shared/algorithm.ts';
import { toJwk } from '../shared/jwk.ts';
import { toBytes, toText } from '../shared/webidl.ts';
import { aes } from './aes.ts';
import { hkdf, pbkdf2 } from './derivation.ts';
import { hmac } from './hmac.ts';

const { keyFrom, materialOf } = load('crypto');

const SECRET: Record<string, Algorithm> = { HMAC: hmac, ...aes, HKDF: hkdf, PBKDF2: pbkdf2 };
const PAIRED: (keyof Groups['pairs'])[] = [
  'ECDH',
  'ECDSA',
  'Ed25519',
  'NODE-ED25519',
  'RSA-OAEP',
  'RSA-PSS',
  'RSASSA-PKCS1-v1_5',
  'X25519',
];
const NAMES = [...Object.keys(SECRET), ...PAIRED];

function algorithmNamed(name: string): Algorithm {
  return SECRET[name] ?? load('pairs')[name as keyof Groups['pairs']];
}

/** One operation of an algorithm, which not every algorithm has. */
function operationOf<Name extends keyof Algorithm>(algorithm: unknown, operation: Name) {
  const name = nameOf(algorithm, NAMES);
  return algorithmNamed(name)[operation] ?? fail('NotSupportedError', `${name} cannot be used for this.`);
}

function usable(algorithm: unknown, key: unknown, usage: string): Material {
  const material = materialOf(key);
  const name = nameOf(algorithm, NAMES);
  if (material.algorithm.name !== name) {
    fail('InvalidAccessError', `The key is for ${material.algorithm.name}, not for ${name}.`);
  }
  if (!material.usages.includes(usage)) fail('InvalidAccessError', `The key may not be used to ${usage}.`);
  return material;
}

function toRights(extractable: unknown, usages: unknown): Rights {
  if (!Array.isArray(usages)) throw new TypeError("A key's usages must be an array.");
  return { extractable: Boolean(extractable), usages: usages.map(toText) };
}

function transform(
  operation: 'sign' | 'encrypt' | 'decrypt',
  usage: string,
  algorithm: unknown,
  key: unknown,
  data: unknown,
): ArrayBuffer {
  const material = usable(algorithm, key, usage);
  return operationOf(algorithm, operation)(toParameters(algorithm), material, toBytes(data)).buffer;
}

function derive(usage: string, algorithm: unknown, key: unknown, bits: number | null): Bytes {
  const material = usable(algorithm, key, usage);
  return operationOf(algorithm, 'derive')(toParameters(algorithm), material, bits);
}

function importKey(
  format: unknown,
  data: unknown,
  algorithm: unknown,
  extractable: unknown,
  usages: unknown,
): CryptoKey {
  const read = operationOf(algorithm, 'read');
  const checked = format === 'jwk' ? toJwk(data) : toBytes(data);
  return keyFrom(read(toText(format), checked, toParameters(algorithm), toRights(extractable, usages)));
}

function exportKey(format: unknown, key: unknown): ArrayBuffer | Parameters {
  const material = materialOf(key);
  if (!material.extractable) fail('InvalidAccessError', 'The key is not extractable.');
  const written = operationOf(material.algorithm, 'write')(toText(format), material);
  if (written instanceof Uint8Array) return written.slice().buffer;
  const { kty, alg, ...numbers } = written;
  return { kty, key_ops: [...material.usages], ...(alg !== undefined && { alg }), ext: true, ...numbers };
}

const group = {
  importKey,
  exportKey,

  generateKey(algorithm: unknown, extractable: unknown, usages: unknown): object {
    const made = operationOf(algorithm, 'generate')(toParameters(algorithm), toRights(extractable, usages));
    return Array.isArray(made)
      ? { publicKey: keyFrom(made[0]), privateKey: keyFrom(made[1]) }
      : keyFrom(made);
  },

  sign: (algorithm: unknown, key: unknown, data: unknown) => transform('sign', 'sign', algorithm, key, data),

  verify(algorithm: unknown, key: unknown, signature: unknown, data: unknown): boolean {
    const material = usable(algorithm, key, 'verify');
    return operationOf(algorithm, 'verify')(
      toParameters(algorithm),
      material,
      toBytes(data),
      toBytes(signature),
    );
  },

  encrypt: (algorithm: unknown, key: unknown, data: unknown) =>
    transform('encrypt', 'encrypt', algorithm, key, data),

  decrypt: (algorithm: unknown, key: unknown, data: unknown) =>
    transform('decrypt', 'decrypt', algorithm, key, data),

  deriveBits(algorithm: unknown, key: unknown, length: unknown = null): ArrayBuffer {
    const bits = length === null ? null : Math.trunc(Number(length)) || 0;
    if (bits !== null && bits < 0) throw new TypeError('The length must not be negative.');
    return derive('deriveBits', algorithm, key, bits).buffer;
  },

  deriveKey(
    algorithm: unknown,
    key: unknown,
    wanted: unknown,
    extractable: unknown,
    usages: unknown,
  ): CryptoKey {
    const bits = operationOf(wanted, 'lengthOf')(toParameters(wanted));
    return importKey('raw', derive('deriveKey', algorithm, key, bits), wanted, extractable, usages);
  },

  wrapKey(format: unknown, key: unknown, wrapper: unknown, algorithm: unknown): ArrayBuffer {
    const exported = exportKey(format, key);
    const data =
      format === 'jwk' ? new (load('encoding').TextEncoder)().encode(JSON.stringify(exported)) : exported;
    return transform('encrypt', 'wrapKey', algorithm, wrapper, data);
  },

  unwrapKey(
    format: unknown,
    wrapped: unknown,
    wrapper: unknown,
    algorithm: unknown,
    ...rest: unknown[]
  ): CryptoKey {
    const bytes = transform('decrypt', 'unwrapKey', algorithm, wrapper, wrapped);
    const data: unknown =
      format === 'jwk' ? JSON.parse(new (load('encoding').TextDecoder)().decode(bytes)) : bytes;
    return importKey(format, data, rest[0], rest[1], rest[2]);
  },
};

export type Group = typeof group;
provide(group);
