// The formats of key pairs. Inside, a private key is PKCS #8 and a public one is SPKI, as in `sigil-crypto`.

import { coded } from '../shared/errors.ts';
import { CONTEXT, element, fieldsOf, OCTET_STRING, SEQUENCE } from './der.ts';

declare const native: {
  /** A key's numbers, in the order of a JSON Web Key. Nothing, if it is not a valid key of that family. */
  split(family: string, isPrivate: boolean, der: Uint8Array): Uint8Array[] | undefined;
  join(family: string, isPrivate: boolean, parts: Uint8Array[]): Uint8Array | undefined;
  publicOf(family: string, der: Uint8Array): Uint8Array | undefined;
};

const { Buffer } = load('node/buffer');

export interface Family {
  name: string;
  /** Node's `asymmetricKeyType`. */
  type: string;
  /** OpenSSL's name for a NIST curve, and the bytes in each of its numbers. */
  curve?: string;
  size?: number;
}

export interface AsymmetricKey {
  family: Family;
  isPrivate: boolean;
  der: Uint8Array;
}

export const FAMILIES: Family[] = [
  { name: 'RSA', type: 'rsa' },
  { name: 'P-256', type: 'ec', curve: 'prime256v1', size: 32 },
  { name: 'P-384', type: 'ec', curve: 'secp384r1', size: 48 },
  { name: 'P-521', type: 'ec', curve: 'secp521r1', size: 66 },
  { name: 'Ed25519', type: 'ed25519' },
  { name: 'X25519', type: 'x25519' },
];

const RSA_FIELDS = ['n', 'e', 'd', 'p', 'q', 'dp', 'dq', 'qi'];
const UNCOMPRESSED = 4;
const VERSION_0 = Uint8Array.of(2, 1, 0);
/** The object identifier 1.2.840.10045.2.1. */
const EC_PUBLIC_KEY = Uint8Array.fromHex('06072a8648ce3d0201');

export function unreadable(): Error {
  const kinds = FAMILIES.map(({ name }) => name).join(', ');
  return coded('ERR_OSSL_UNSUPPORTED', `The key cannot be read, or is not one of these kinds: ${kinds}.`);
}

function valid(der: Uint8Array | undefined, isPrivate: boolean): AsymmetricKey {
  const family = der && FAMILIES.find(({ name }) => native.split(name, isPrivate, der));
  if (!family) throw unreadable();
  return { family, isPrivate, der: Buffer.from(der) };
}

export function partsOf({ family, isPrivate, der }: AsymmetricKey): Uint8Array[] {
  return native.split(family.name, isPrivate, der) ?? [];
}

export function fromParts(name: string, isPrivate: boolean, parts: Uint8Array[]): AsymmetricKey {
  return valid(native.join(name, isPrivate, parts), isPrivate);
}

export function publicOf(key: AsymmetricKey): AsymmetricKey {
  return key.isPrivate ? valid(native.publicOf(key.family.name, key.der), false) : key;
}

export function fromDer(type: unknown, der: Uint8Array): AsymmetricKey {
  const fields = fieldsOf(der);
  switch (type) {
    case 'pkcs8':
    case 'spki':
      return valid(der, type === 'pkcs8');
    case 'pkcs1': {
      const numbers = fields.map(({ content }) => content);
      return numbers.length > 2 ? fromParts('RSA', true, numbers.slice(1)) : fromParts('RSA', false, numbers);
    }
    case 'sec1': {
      const curve = fields.find(({ tag }) => tag === CONTEXT)?.content ?? new Uint8Array();
      const algorithm = element(SEQUENCE, EC_PUBLIC_KEY, curve);
      return valid(element(SEQUENCE, VERSION_0, algorithm, element(OCTET_STRING, der)), true);
    }
    // A certificate only lends its key. Nothing else in it is checked.
    case 'certificate':
      return valid(fieldsOf(fields[0]?.whole).filter(({ tag }) => tag !== CONTEXT)[5]?.whole, false);
    default:
      throw unreadable();
  }
}

export function toDer(type: unknown, { family, isPrivate, der }: AsymmetricKey): Uint8Array | undefined {
  if (type === (isPrivate ? 'pkcs8' : 'spki')) return der;
  const [, second, third] = fieldsOf(der);
  if (type === 'pkcs1' && family.type === 'rsa')
    return isPrivate ? third?.content : second?.content.subarray(1);
  if (type !== 'sec1' || family.type !== 'ec' || !isPrivate) return undefined;
  // On its own, the inner key has to name its curve.
  const curve = element(
    CONTEXT,
    ...fieldsOf(second?.whole)
      .slice(1)
      .map(({ whole }) => whole),
  );
  const inner = fieldsOf(third?.content).filter(({ tag }) => tag !== CONTEXT);
  return element(SEQUENCE, ...inner.map(({ whole }) => whole).toSpliced(2, 0, curve));
}

export function fromJwk(jwk: Record<string, unknown>): AsymmetricKey {
  const bytesOf = (...names: string[]) =>
    names.filter((name) => name in jwk).map((name) => Buffer.from(jwk[name], 'base64url'));
  const isPrivate = jwk.d !== undefined;
  if (jwk.kty === 'RSA')
    return fromParts('RSA', isPrivate, bytesOf(...RSA_FIELDS.slice(0, isPrivate ? 8 : 2)));
  if (isPrivate) return fromParts(String(jwk.crv), true, bytesOf('d'));
  const point = jwk.kty === 'EC' ? [Uint8Array.of(UNCOMPRESSED), ...bytesOf('x', 'y')] : bytesOf('x');
  return fromParts(String(jwk.crv), false, [Buffer.concat(point)]);
}

export function toJwk(key: AsymmetricKey): Record<string, unknown> {
  const text = (bytes: Uint8Array | undefined) => Buffer.from(bytes).toString('base64url');
  const { name, type, size } = key.family;
  if (type === 'rsa') {
    return {
      kty: 'RSA',
      ...Object.fromEntries(partsOf(key).map((part, at) => [RSA_FIELDS[at] ?? '', text(part)])),
    };
  }
  const [point] = partsOf(publicOf(key));
  const secret = key.isPrivate && { d: text(partsOf(key)[0]) };
  if (size === undefined) return { crv: name, ...secret, x: text(point), kty: 'OKP' };
  return {
    kty: 'EC',
    x: text(point?.subarray(1, -size)),
    y: text(point?.subarray(-size)),
    crv: name,
    ...secret,
  };
}
