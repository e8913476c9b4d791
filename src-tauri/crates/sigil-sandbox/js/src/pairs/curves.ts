// ECDSA and ECDH on the NIST curves, Ed25519 and X25519.

import {
  type Algorithm,
  type Bytes,
  fail,
  hashIn,
  type KeyAlgorithm,
  type Material,
  nameOf,
  NO_BYTES,
  type Parameters,
  required,
} from '../shared/algorithm.ts';
import { fieldOf, refuseJwk, toField } from '../shared/jwk.ts';
import { familyOf, type Kind, pairOf, SIGNING } from './pair.ts';
import { signatures } from './signatures.ts';

declare const native: {
  generate(family: string): Bytes | undefined;
  agree(family: string, ours: Uint8Array, theirs: Uint8Array): Bytes | undefined;
};

const AGREEING = { private: ['deriveKey', 'deriveBits'], public: [] };
const JWK_NAMES: Record<string, string[]> = { 'P-256': ['ES256'], 'P-384': ['ES384'], 'P-521': ['ES512'] };
const UNCOMPRESSED = 4;

function generate(algorithm: KeyAlgorithm): Bytes {
  return native.generate(familyOf(algorithm)) ?? fail('OperationError', 'No key could be made.');
}

function secretField(privateParts: Bytes[] | undefined): Parameters {
  return privateParts?.[0] ? { d: toField(privateParts[0]) } : {};
}

function nist(name: string, usages: Kind['usages']): Algorithm {
  return pairOf({
    usages,
    generate,
    algorithmFrom: (parameters) => ({
      name,
      namedCurve: nameOf(required(parameters, 'namedCurve'), Object.keys(JWK_NAMES)),
    }),
    jwkType: (algorithm) => ({
      kty: 'EC',
      algs: usages === SIGNING ? JWK_NAMES[familyOf(algorithm)] : undefined,
    }),
    partsIn: (jwk, half) => [
      half === 'private'
        ? fieldOf(jwk, 'd')
        : Uint8Array.of(UNCOMPRESSED, ...fieldOf(jwk, 'x'), ...fieldOf(jwk, 'y')),
    ],
    toJwk({ namedCurve }, [point = NO_BYTES], privateParts) {
      const middle = (point.length + 1) / 2;
      const [x, y] = [point.subarray(1, middle), point.subarray(middle)].map(toField);
      return { crv: namedCurve, x, y, ...secretField(privateParts) };
    },
  });
}

function curve25519(algorithm: KeyAlgorithm, usages: Kind['usages']): Algorithm {
  const crv = familyOf(algorithm);
  const algs = usages === SIGNING ? ['EdDSA', 'Ed25519'] : undefined;
  return pairOf({
    usages,
    generate,
    algorithmFrom: () => algorithm,
    jwkType: () => ({ kty: 'OKP', algs }),
    partsIn(jwk, half) {
      if (jwk.crv !== crv) refuseJwk(`its "crv" is not "${crv}"`);
      return [fieldOf(jwk, half === 'private' ? 'd' : 'x')];
    },
    toJwk: (_, [point = NO_BYTES], privateParts) => ({
      alg: algs?.[0],
      crv,
      x: toField(point),
      ...secretField(privateParts),
    }),
  });
}

function derive(parameters: Parameters, ours: Material, bits: number | null): Bytes {
  const theirs = load('crypto').materialOf(required(parameters, 'public'));
  const family = familyOf(ours.algorithm);
  if (
    theirs.type !== 'public' ||
    theirs.algorithm.name !== ours.algorithm.name ||
    familyOf(theirs.algorithm) !== family
  ) {
    fail('InvalidAccessError', `The other key must be a public ${ours.algorithm.name} key on ${family}.`);
  }
  const secret =
    native.agree(family, ours.bytes, theirs.bytes) ?? fail('OperationError', 'The public key is too weak.');
  if (bits === null) return secret;
  if (bits > secret.length * 8) fail('OperationError', `${family} gives at most ${secret.length * 8} bits.`);
  return secret
    .slice(0, Math.ceil(bits / 8))
    .map((byte, index) => byte & (0xff00 >> Math.min(8, bits - index * 8)));
}

const edDsa = signatures(() => ['', undefined]);

export const curves = {
  ECDH: { ...nist('ECDH', AGREEING), derive },
  ECDSA: { ...nist('ECDSA', SIGNING), ...signatures((parameters) => [hashIn(parameters), undefined]) },
  Ed25519: { ...curve25519({ name: 'Ed25519' }, SIGNING), ...edDsa },
  /** Cloudflare's name from before the standard had one. */
  'NODE-ED25519': { ...curve25519({ name: 'NODE-ED25519', namedCurve: 'NODE-ED25519' }, SIGNING), ...edDsa },
  X25519: { ...curve25519({ name: 'X25519' }, AGREEING), derive },
} satisfies Record<string, Algorithm>;
