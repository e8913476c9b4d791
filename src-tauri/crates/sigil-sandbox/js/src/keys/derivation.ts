// HKDF and PBKDF2.

import {
  type Algorithm,
  type Bytes,
  bytesIn,
  fail,
  hashIn,
  integerIn,
  materialFrom,
  type Parameters,
  unknownFormat,
} from '../shared/algorithm.ts';
import { toBytes } from '../shared/webidl.ts';

declare const native: {
  hkdf(hash: string, key: Uint8Array, salt: Uint8Array, info: Uint8Array, length: number): Bytes | undefined;
  pbkdf2(
    hash: string,
    key: Uint8Array,
    salt: Uint8Array,
    iterations: number,
    length: number,
  ): Bytes | undefined;
};

/** HKDF can give no more than 255 digests, and workerd holds PBKDF2 to the same. */
function mostBytesFrom(hash: string): number {
  return 255 * ({ MD5: 16, 'SHA-1': 20 }[hash] ?? Number(hash.slice('SHA-'.length)) / 8);
}

function derivation(
  name: string,
  derive: (hash: string, key: Bytes, parameters: Parameters, length: number) => Bytes | undefined,
): Algorithm {
  return {
    lengthOf: () => null,
    read(format, data, _, rights) {
      if (format !== 'raw') unknownFormat(name, format);
      if (rights.extractable) fail('SyntaxError', `A key for ${name} cannot be extractable.`);
      return materialFrom('secret', { name }, toBytes(data).slice(), rights, ['deriveKey', 'deriveBits']);
    },
    derive(parameters, key, bits) {
      const hash = hashIn(parameters);
      const most = 8 * mostBytesFrom(hash);
      if (bits === null || bits % 8 !== 0 || bits > most) {
        fail('OperationError', `${name} needs a length in bits: a multiple of 8, up to ${most}.`);
      }
      return derive(hash, key.bytes, parameters, bits / 8) ?? fail('OperationError', `${name} failed.`);
    },
  };
}

export const hkdf = derivation('HKDF', (hash, key, parameters, length) =>
  native.hkdf(hash, key, bytesIn(parameters, 'salt'), bytesIn(parameters, 'info'), length),
);

export const pbkdf2 = derivation('PBKDF2', (hash, key, parameters, length) => {
  const [salt, iterations] = [bytesIn(parameters, 'salt'), integerIn(parameters, 'iterations')];
  if (iterations < 1 || iterations >= 2 ** 31)
    fail('OperationError', `PBKDF2 cannot make ${iterations} iterations.`);
  return native.pbkdf2(hash, key, salt, iterations, length);
});
