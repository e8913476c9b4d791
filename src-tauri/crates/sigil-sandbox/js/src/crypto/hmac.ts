import { toBytes, toOptions, toText } from '../shared/webidl.ts';
import { hashOf, type Parameters } from './algorithm.ts';
import type { Material } from './key.ts';

declare const native: {
  random(length: number): Uint8Array;
  hmac(hash: string, key: Uint8Array, data: Uint8Array): Uint8Array<ArrayBuffer>;
};

const USAGES = ['sign', 'verify'];
const MAX_GENERATED_BITS = 8 * 65536;

export function generate(parameters: Parameters, extractable: boolean, usages: string[]): Material {
  const hash = hashFrom(parameters);
  const blockBits = hash === 'SHA-384' || hash === 'SHA-512' ? 1024 : 512;
  const length = Math.trunc(Number(parameters.length ?? blockBits));
  if (!(length > 0 && length <= MAX_GENERATED_BITS)) {
    throw new DOMException(`An HMAC key cannot be ${length} bits long.`, 'OperationError');
  }
  return material(hash, native.random(Math.ceil(length / 8)), length, extractable, usages);
}

export function read(
  format: string,
  data: unknown,
  parameters: Parameters,
  extractable: boolean,
  usages: string[],
): Material {
  const hash = hashFrom(parameters);
  if (format !== 'raw' && format !== 'jwk') throw unknownFormat(format);
  const bytes = format === 'raw' ? toBytes(data).slice() : fromJwk(toOptions(data), hash, extractable);
  const bits = bytes.length * 8;
  const length = Number(parameters.length ?? bits);
  if (!(length > 0 && length <= bits && length > bits - 8)) {
    throw new DOMException(
      `An HMAC key of ${length} bits cannot be made from ${bits} bits of data.`,
      'DataError',
    );
  }
  return material(hash, bytes, length, extractable, usages);
}

export function write(format: string, { algorithm, bytes, usages }: Material): object {
  if (format === 'raw') return bytes.slice().buffer;
  if (format !== 'jwk') throw unknownFormat(format);
  const k = bytes.toBase64({ alphabet: 'base64url', omitPadding: true });
  return { kty: 'oct', key_ops: [...usages], alg: jwkName(algorithm.hash.name), ext: true, k };
}

export function sign({ algorithm, bytes }: Material, data: Uint8Array): Uint8Array<ArrayBuffer> {
  return native.hmac(algorithm.hash.name, bytes, data);
}

function material(
  hash: string,
  bytes: Uint8Array,
  length: number,
  extractable: boolean,
  usages: string[],
): Material {
  const invalid = usages.find((usage) => !USAGES.includes(usage));
  if (invalid !== undefined)
    throw new DOMException(`An HMAC key cannot be used to "${invalid}".`, 'SyntaxError');
  if (usages.length === 0)
    throw new DOMException('A secret key must have at least one usage.', 'SyntaxError');
  const algorithm = { name: 'HMAC', hash: { name: hash }, length };
  return { algorithm, bytes, extractable, usages: USAGES.filter((usage) => usages.includes(usage)) };
}

function hashFrom({ hash }: Parameters): string {
  if (hash === undefined) throw new TypeError('Missing field "hash" in "algorithm".');
  return hashOf(hash);
}

function fromJwk(jwk: Record<string, unknown>, hash: string, extractable: boolean): Uint8Array {
  const invalid = (why: string) =>
    new DOMException(`This JSON Web Key cannot be imported: ${why}.`, 'DataError');
  if (jwk.kty !== 'oct' || jwk.k === undefined) throw invalid('it needs "kty" to be "oct", and a "k"');
  if (jwk.alg !== undefined && jwk.alg !== jwkName(hash))
    throw invalid(`its "alg" is not "${jwkName(hash)}"`);
  if (jwk.use !== undefined && jwk.use !== 'sig') throw invalid('its "use" is not "sig"');
  if (jwk.ext === false && extractable) throw invalid('it is not extractable');
  try {
    return Uint8Array.fromBase64(toText(jwk.k), { alphabet: 'base64url' });
  } catch {
    throw invalid('its "k" is not base64url');
  }
}

function jwkName(hash: string): string {
  return hash.replace('SHA-', 'HS');
}

function unknownFormat(format: string): DOMException {
  return new DOMException(`An HMAC key has no format "${format}".`, 'NotSupportedError');
}
