// Signatures, by RSA, ECDSA and Ed25519.

import type { Done } from 'readable-stream/lib/stream.js';
import { RSA_PKCS1_PSS_PADDING, RSA_PSS_SALTLEN_DIGEST } from 'unenv/node/internal/crypto/constants';

import { coded } from '../shared/errors.ts';
import { element, fieldsOf, INTEGER, integer, SEQUENCE, withoutZeros } from './der.ts';
import { type AsymmetricKey, partsOf } from './formats.ts';
import { webHash } from './hash.ts';
import { optionsOf, pairKeyOf } from './key-object.ts';
import { LazyTransform } from './lazy-stream.ts';

type Scheme = [family: string, key: Uint8Array, hash: string, saltLength: number | undefined];

declare const native: {
  sign(...args: [...Scheme, data: Uint8Array]): Uint8Array | undefined;
  verify(...args: [...Scheme, data: Uint8Array, signature: Uint8Array]): boolean;
};

const { Buffer, present, toBuffer } = load('node/buffer');

/** Signing takes the first. Where PSS's salt has no set length, verifying tries both that are in use. */
function schemesOf(algorithm: unknown, key: AsymmetricKey, options: Record<string, unknown>): Scheme[] {
  const { name, type } = key.family;
  if (type === 'x25519' || (type === 'ed25519' && algorithm)) {
    throw coded('ERR_OSSL_EVP_INVALID_DIGEST', `An ${name} key cannot sign with ${String(algorithm)}`);
  }
  const [hash, size] = webHash(algorithm ?? 'sha256');
  if (type !== 'rsa' || options.padding !== RSA_PKCS1_PSS_PADDING) return [[name, key.der, hash, undefined]];
  const given = Number(options.saltLength);
  const longest = (partsOf(key)[0]?.length ?? 0) - size - 2;
  const lengths = given >= 0 ? [given] : given === RSA_PSS_SALTLEN_DIGEST ? [size] : [longest, size];
  return lengths.map((length) => [name, key.der, hash, length]);
}

/** For ECDSA in DER, the size of each of the two numbers that our native code has side by side. */
function derSize({ family }: AsymmetricKey, options: Record<string, unknown>): number | undefined {
  return options.dsaEncoding === 'ieee-p1363' ? undefined : family.size;
}

function sideBySide(der: Uint8Array, size: number): Uint8Array {
  const numbers = fieldsOf(der).map(({ tag, content }) => (tag === INTEGER ? withoutZeros(content) : der));
  if (numbers.length !== 2 || numbers.some(({ length }) => length > size)) return new Uint8Array();
  return Buffer.concat(numbers.flatMap((digits) => [new Uint8Array(size - digits.length), digits]));
}

export function sign(algorithm: unknown, data: unknown, given: unknown): Uint8Array {
  const [key, options] = [pairKeyOf(given, 'private'), optionsOf(given)];
  const [scheme] = schemesOf(algorithm, key, options);
  const signature = scheme && native.sign(...scheme, toBuffer(data, 'data'));
  if (!signature)
    throw coded('ERR_CRYPTO_OPERATION_FAILED', 'The digest or the salt does not suit this key.');
  const size = derSize(key, options);
  if (size === undefined) return toBuffer(signature, 'signature');
  return element(SEQUENCE, integer(signature.subarray(0, size)), integer(signature.subarray(size)));
}

export function verify(algorithm: unknown, data: unknown, given: unknown, signature: unknown): boolean {
  const [key, options] = [pairKeyOf(given, 'public'), optionsOf(given)];
  const size = derSize(key, options);
  const bytes = toBuffer(signature, 'signature');
  const plain = size === undefined ? bytes : sideBySide(bytes, size);
  return schemesOf(algorithm, key, options).some((scheme) =>
    native.verify(...scheme, toBuffer(data, 'data'), plain),
  );
}

class Message extends LazyTransform {
  protected readonly parts: Uint8Array[] = [];

  constructor(protected readonly algorithm: unknown) {
    super();
    webHash(algorithm);
  }

  update(data: unknown, encoding?: unknown): this {
    this.parts.push(Buffer.from(toBuffer(data, 'data', encoding)));
    return this;
  }

  override _transform(chunk: Uint8Array, _: string, done: Done): void {
    this.update(chunk);
    done();
  }
}

export class Sign extends Message {
  sign(key: unknown, encoding?: unknown): Uint8Array | string {
    return present(sign(this.algorithm, Buffer.concat(this.parts), key), encoding);
  }
}

export class Verify extends Message {
  verify(key: unknown, signature: unknown, encoding?: unknown): boolean {
    return verify(this.algorithm, Buffer.concat(this.parts), key, toBuffer(signature, 'signature', encoding));
  }
}
