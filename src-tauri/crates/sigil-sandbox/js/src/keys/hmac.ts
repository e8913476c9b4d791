import {
  type Algorithm,
  type Bytes,
  fail,
  hashIn,
  hashOf,
  integerIn,
  type Material,
  materialFrom,
  type Parameters,
  type Rights,
} from '../shared/algorithm.ts';
import { toJwk } from '../shared/jwk.ts';
import { readSecret, writeSecret } from './secret.ts';

declare const native: {
  random(length: number): Bytes;
  hmac(hash: string, key: Uint8Array, data: Uint8Array): Bytes;
  /** In a time that depends only on the lengths. */
  equal(left: Uint8Array, right: Uint8Array): boolean;
};

const MAX_MADE_BITS = 8 * 65536;

function lengthOf(parameters: Parameters): number {
  const hash = hashIn(parameters);
  if (parameters.length === undefined) return hash === 'SHA-384' || hash === 'SHA-512' ? 1024 : 512;
  const length = integerIn(parameters, 'length');
  if (length <= 0 || length > MAX_MADE_BITS)
    fail('OperationError', `An HMAC key cannot be ${length} bits long.`);
  return length;
}

function material(hash: string, bytes: Bytes, length: number, rights: Rights): Material {
  return materialFrom('secret', { name: 'HMAC', hash: { name: hash }, length }, bytes, rights, [
    'sign',
    'verify',
  ]);
}

function jwkName(hash: string): string {
  return hash.replace('SHA-', 'HS');
}

export const hmac: Algorithm = {
  lengthOf,

  generate(parameters, rights) {
    const length = lengthOf(parameters);
    return material(hashIn(parameters), native.random(Math.ceil(length / 8)), length, rights);
  },

  read(format, data, parameters, rights) {
    const hash = hashIn(parameters);
    // workerd does not hold an HMAC key to its `key_ops`.
    const source = format === 'jwk' ? { ...toJwk(data), key_ops: undefined } : data;
    const bytes = readSecret(format, source, rights, {
      name: 'HMAC',
      use: 'sig',
      algOf: () => jwkName(hash),
    });
    const bits = bytes.length * 8;
    const length = Number(parameters.length ?? bits);
    if (!(length > 0 && length <= bits && length > bits - 8)) {
      fail('DataError', `An HMAC key of ${length} bits cannot be made from ${bits} bits of data.`);
    }
    return material(hash, bytes, length, rights);
  },

  write: (format, key) => writeSecret(format, key, jwkName(hashOf(key))),

  sign: (_, key, data) => native.hmac(hashOf(key), key.bytes, data),

  verify: (_, key, data, signature) => native.equal(native.hmac(hashOf(key), key.bytes, data), signature),
};
