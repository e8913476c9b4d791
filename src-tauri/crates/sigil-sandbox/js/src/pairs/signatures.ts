import { type Algorithm, type Bytes, fail, type Material, type Parameters } from '../shared/algorithm.ts';
import { familyOf } from './pair.ts';

/** With a salt's length, RSA signs by PSS. */
type Scheme = [hash: string, saltLength: number | undefined];

declare const native: {
  sign(family: string, key: Uint8Array, ...rest: [...Scheme, data: Uint8Array]): Bytes | undefined;
  verify(
    family: string,
    key: Uint8Array,
    ...rest: [...Scheme, data: Uint8Array, signature: Uint8Array]
  ): boolean;
};

export function signatures(
  schemeOf: (parameters: Parameters, key: Material) => Scheme,
): Required<Pick<Algorithm, 'sign' | 'verify'>> {
  return {
    sign: (parameters, key, data) =>
      native.sign(familyOf(key.algorithm), key.bytes, ...schemeOf(parameters, key), data) ??
      fail('OperationError', 'The key is too small to sign with this hash and salt.'),

    verify(parameters, key, data, signature) {
      const family = familyOf(key.algorithm);
      if (family === 'Ed25519' && signature.length !== 64) {
        fail('OperationError', `An Ed25519 signature is 64 bytes long, not ${signature.length}.`);
      }
      return native.verify(family, key.bytes, ...schemeOf(parameters, key), data, signature);
    },
  };
}
