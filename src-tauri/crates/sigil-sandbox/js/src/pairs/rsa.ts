import {
  type Algorithm,
  type Bytes,
  bytesIn,
  fail,
  hashIn,
  hashOf,
  integerIn,
  type KeyAlgorithm,
  NO_BYTES,
  type Parameters,
  type Transform,
} from '../shared/algorithm.ts';
import { fieldOf, toField } from '../shared/jwk.ts';
import { toBytes } from '../shared/webidl.ts';
import { type Kind, pairOf, SIGNING } from './pair.ts';
import { signatures } from './signatures.ts';

declare const native: {
  generateRsa(bits: number, exponent: number): Bytes | undefined;
  oaep(
    key: Uint8Array,
    hash: string,
    label: Uint8Array,
    encrypt: boolean,
    data: Uint8Array,
  ): Bytes | undefined;
};

const ENCRYPTING = { private: ['decrypt', 'unwrapKey'], public: ['encrypt', 'wrapKey'] };
const PARTS = ['n', 'e', 'd', 'p', 'q', 'dp', 'dq', 'qi'];
/** The order in which workerd writes them. */
const FIELDS = ['d', 'n', 'e', 'p', 'q', 'dp', 'dq', 'qi'];

function generate(_: KeyAlgorithm, parameters: Parameters): Bytes {
  const exponent = bytesIn(parameters, 'publicExponent').reduce((sum, byte) => sum * 256 + byte, 0);
  const bits = integerIn(parameters, 'modulusLength');
  if (exponent !== 3 && exponent !== 65537) fail('OperationError', 'The publicExponent must be 3 or 65537.');
  const key = bits > 0 && bits < 2 ** 31 && bits % 128 === 0 ? native.generateRsa(bits, exponent) : undefined;
  return (
    key ??
    fail('OperationError', `The modulusLength must be a multiple of 128 from 1024 to 4096, not ${bits}.`)
  );
}

/** `algOf` makes the `alg` of a JSON Web Key from the number in the hash's name. */
function keys(name: string, usages: Kind['usages'], algOf: (size: string) => string): Algorithm {
  const alg = ({ hash }: KeyAlgorithm) => algOf(hash?.name.replace('SHA-', '') ?? '');
  return pairOf({
    usages,
    generate,
    algorithmFrom: (parameters) => ({ name, hash: { name: hashIn(parameters) } }),
    complete: ({ hash }, [modulus = NO_BYTES, publicExponent]) => ({
      name,
      modulusLength: modulus.length * 8 - (Math.clz32(modulus[0] ?? 0) - 24),
      publicExponent,
      hash,
    }),
    jwkType: (algorithm) => ({ kty: 'RSA', algs: [alg(algorithm)] }),
    partsIn(jwk, half) {
      const count = half === 'public' ? 2 : jwk.p === undefined ? 3 : 5;
      return PARTS.slice(0, count).map((part) => fieldOf(jwk, part));
    },
    toJwk(algorithm, publicParts, parts = publicParts) {
      const jwk: Parameters = { alg: alg(algorithm) };
      for (const field of FIELDS) {
        const part = parts[PARTS.indexOf(field)];
        if (part) jwk[field] = toField(part);
      }
      return jwk;
    },
  });
}

function saltLengthIn({ saltLength }: Parameters): number {
  const length = Math.trunc(Number(saltLength));
  if (!(length >= 0 && length < 2 ** 31)) fail('DataError', 'RSA-PSS needs a saltLength, in bytes.');
  return length;
}

function oaep(encrypt: boolean, failure: string): Transform {
  return ({ label }, key, data) =>
    native.oaep(key.bytes, hashOf(key), toBytes(label ?? NO_BYTES), encrypt, data) ??
    fail('OperationError', failure);
}

export const rsa = {
  'RSA-OAEP': {
    ...keys('RSA-OAEP', ENCRYPTING, (size) => (size === '1' ? 'RSA-OAEP' : `RSA-OAEP-${size}`)),
    encrypt: oaep(true, 'The data is too long for RSA-OAEP with this key.'),
    decrypt: oaep(false, 'RSA-OAEP decryption failed: the data, the key or the label is wrong.'),
  },
  'RSA-PSS': {
    ...keys('RSA-PSS', SIGNING, (size) => `PS${size}`),
    ...signatures((parameters, key) => [hashOf(key), saltLengthIn(parameters)]),
  },
  'RSASSA-PKCS1-v1_5': {
    ...keys('RSASSA-PKCS1-v1_5', SIGNING, (size) => `RS${size}`),
    ...signatures((_, key) => [hashOf(key), undefined]),
  },
} satisfies Record<string, Algorithm>;
