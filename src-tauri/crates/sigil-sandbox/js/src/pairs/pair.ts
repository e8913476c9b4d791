// What every kind of pair does alike: the formats of its keys, and their usages.

import {
  type Algorithm,
  type Bytes,
  fail,
  type KeyAlgorithm,
  type Material,
  materialFrom,
  type Parameters,
  type Rights,
  unknownFormat,
} from '../shared/algorithm.ts';
import { checkJwk, refuseJwk, toJwk } from '../shared/jwk.ts';
import { toBytes } from '../shared/webidl.ts';

declare const native: {
  publicOf(family: string, key: Uint8Array): Bytes | undefined;
  split(family: string, isPrivate: boolean, key: Uint8Array): Bytes[] | undefined;
  join(family: string, isPrivate: boolean, parts: Uint8Array[]): Bytes | undefined;
};

type Half = 'private' | 'public';

export interface Kind {
  usages: Record<Half, string[]>;
  /** As far as the parameters tell. */
  algorithmFrom(parameters: Parameters): KeyAlgorithm;
  /** With what only the key can tell, given the parts of its public half. */
  complete?(algorithm: KeyAlgorithm, parts: Bytes[]): KeyAlgorithm;
  /** The private key. */
  generate(algorithm: KeyAlgorithm, parameters: Parameters): Bytes;
  jwkType(algorithm: KeyAlgorithm): { kty: string; algs: string[] | undefined };
  partsIn(jwk: Parameters, half: Half, algorithm: KeyAlgorithm): Bytes[];
  /** But for `kty`. */
  toJwk(algorithm: KeyAlgorithm, publicParts: Bytes[], privateParts: Bytes[] | undefined): Parameters;
}

export const SIGNING = { private: ['sign'], public: ['verify'] };

/** "RSA", or the name of the curve. */
export function familyOf({ name, namedCurve }: KeyAlgorithm): string {
  if (name.startsWith('RSA')) return 'RSA';
  return name === 'NODE-ED25519' ? 'Ed25519' : (namedCurve ?? name);
}

function damaged(family: string, half: Half): never {
  const sizes = family === 'RSA' ? ' of 1024 to 8192 bits' : '';
  return fail('DataError', `The data is not a ${half} ${family} key${sizes} in that format.`);
}

function split(family: string, half: Half, key: Uint8Array): Bytes[] {
  return native.split(family, half === 'private', key) ?? damaged(family, half);
}

function join(family: string, half: Half, parts: Uint8Array[]): Bytes {
  return native.join(family, half === 'private', parts) ?? damaged(family, half);
}

function publicOf(family: string, half: Half, key: Bytes): Bytes {
  return half === 'public' ? key : (native.publicOf(family, key) ?? damaged(family, half));
}

export function pairOf(kind: Kind): Pick<Algorithm, 'generate' | 'read' | 'write'> {
  function material(half: Half, algorithm: KeyAlgorithm, key: Bytes, rights: Rights): Material {
    const family = familyOf(algorithm);
    const completed = kind.complete?.(algorithm, split(family, 'public', publicOf(family, half, key)));
    return materialFrom(half, completed ?? algorithm, key, rights, kind.usages[half]);
  }

  function readJwk(jwk: Parameters, algorithm: KeyAlgorithm, rights: Rights): Material {
    const family = familyOf(algorithm);
    checkJwk(jwk, rights, { ...kind.jwkType(algorithm), use: kind.usages === SIGNING ? 'sig' : 'enc' });
    const keyFrom = (half: Half) => join(family, half, kind.partsIn(jwk, half, algorithm));
    if (jwk.d === undefined) return material('public', algorithm, keyFrom('public'), rights);
    const key = keyFrom('private');
    if (publicOf(family, 'private', key).toHex() !== keyFrom('public').toHex()) {
      refuseJwk('its private and public halves do not belong together');
    }
    return material('private', algorithm, key, rights);
  }

  return {
    generate(parameters, { extractable, usages }) {
      const algorithm = kind.algorithmFrom(parameters);
      const onlyPublic = (usage: string) => kind.usages.public.includes(usage);
      const key = kind.generate(algorithm, parameters);
      const publicKey = publicOf(familyOf(algorithm), 'private', key);
      return [
        material('public', algorithm, publicKey, { extractable: true, usages: usages.filter(onlyPublic) }),
        material('private', algorithm, key, {
          extractable,
          usages: usages.filter((usage) => !onlyPublic(usage)),
        }),
      ];
    },

    read(format, data, parameters, rights) {
      const algorithm = kind.algorithmFrom(parameters);
      const family = familyOf(algorithm);
      if (format === 'jwk') return readJwk(toJwk(data), algorithm, rights);
      const isRaw = format === 'raw' && family !== 'RSA';
      if (!isRaw && format !== 'spki' && format !== 'pkcs8') unknownFormat(algorithm.name, format);
      const half = format === 'pkcs8' ? 'private' : 'public';
      const parts = isRaw ? [toBytes(data)] : split(family, half, toBytes(data));
      return material(half, algorithm, join(family, half, parts), rights);
    },

    write(format, { type, algorithm, bytes }) {
      const [family, half] = [familyOf(algorithm), type as Half];
      if (format === (half === 'private' ? 'pkcs8' : 'spki')) return bytes;
      if (!['jwk', 'raw', 'pkcs8', 'spki'].includes(format)) unknownFormat(algorithm.name, format);
      const parts = split(family, 'public', publicOf(family, half, bytes));
      if (format === 'jwk') {
        const secrets = half === 'private' ? split(family, half, bytes) : undefined;
        return { kty: kind.jwkType(algorithm).kty, ...kind.toJwk(algorithm, parts, secrets) };
      }
      const point = format === 'raw' && half === 'public' && family !== 'RSA' ? parts[0] : undefined;
      return (
        point ??
        fail('InvalidAccessError', `A ${half} ${algorithm.name} key cannot be exported as "${format}".`)
      );
    },
  };
}
