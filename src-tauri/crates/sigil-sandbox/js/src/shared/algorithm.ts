// What the algorithms of Web Crypto have in common. Where the standard and workerd name different
// errors, these are workerd's.

import { isObject, toBytes, toText } from './webidl.ts';

export type Bytes = Uint8Array<ArrayBuffer>;
export type Parameters = Record<string, unknown>;

export interface KeyAlgorithm {
  name: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
  hash?: { name: string };
  length?: number;
  namedCurve?: string;
}

export interface Rights {
  extractable: boolean;
  usages: string[];
}

/** What a key really is. The script sees copies, so changing those changes nothing. */
export interface Material extends Rights {
  type: 'secret' | 'private' | 'public';
  algorithm: KeyAlgorithm;
  /** The secret itself, or PKCS #8, or SPKI. */
  bytes: Bytes;
}

export type Transform = (parameters: Parameters, key: Material, data: Uint8Array) => Bytes;

export interface Algorithm {
  /** A secret key, or the public and the private key of a pair. */
  generate?(parameters: Parameters, rights: Rights): Material | [Material, Material];
  read(format: string, data: unknown, parameters: Parameters, rights: Rights): Material;
  /** Bytes, or the fields of a JSON Web Key that are the algorithm's own. */
  write?(format: string, key: Material): Bytes | Parameters;
  /** How many bits to derive for a key of this algorithm. */
  lengthOf?(parameters: Parameters): number | null;
  sign?: Transform;
  verify?(parameters: Parameters, key: Material, data: Uint8Array, signature: Uint8Array): boolean;
  encrypt?: Transform;
  decrypt?: Transform;
  derive?(parameters: Parameters, key: Material, bits: number | null): Bytes;
}

export const HASHES = ['MD5', 'SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];
export const NO_BYTES = new Uint8Array();

export function fail(name: string, message: string): never {
  throw new DOMException(message, name);
}

/** An algorithm is given as its name, or as an object with a name and parameters. */
export function toParameters(algorithm: unknown): Parameters {
  return isObject(algorithm) ? (algorithm as Parameters) : { name: algorithm };
}

/** The algorithm's name as `supported` spells it. */
export function nameOf(algorithm: unknown, supported: string[]): string {
  const name = toText(toParameters(algorithm).name);
  return (
    supported.find((candidate) => candidate.toUpperCase() === name.toUpperCase()) ??
    fail(
      'NotSupportedError',
      `The algorithm "${name}" is not supported here. Supported: ${supported.join(', ')}.`,
    )
  );
}

export function required(parameters: Parameters, field: string): unknown {
  const value = parameters[field];
  if (value === undefined) throw new TypeError(`Missing field "${field}" in "algorithm".`);
  return value;
}

export function hashIn(parameters: Parameters): string {
  return nameOf(required(parameters, 'hash'), HASHES);
}

export function bytesIn(parameters: Parameters, field: string): Uint8Array {
  return toBytes(required(parameters, field));
}

export function integerIn(parameters: Parameters, field: string): number {
  return Math.trunc(Number(required(parameters, field))) || 0;
}

export function hashOf({ algorithm }: Material): string {
  return algorithm.hash?.name ?? '';
}

/** The usages that were asked for, in the order of `allowed`. Only a public key may have none. */
export function materialFrom(
  type: Material['type'],
  algorithm: KeyAlgorithm,
  bytes: Bytes,
  { extractable, usages }: Rights,
  allowed: string[],
): Material {
  const key = `A ${type} ${algorithm.name} key`;
  const invalid = usages.find((usage) => !allowed.includes(usage));
  if (invalid !== undefined) fail('SyntaxError', `${key} cannot be used to "${invalid}".`);
  if (usages.length === 0 && type !== 'public') fail('SyntaxError', `${key} must have at least one usage.`);
  return { type, algorithm, bytes, extractable, usages: allowed.filter((usage) => usages.includes(usage)) };
}

export function unknownFormat(name: string, format: string): never {
  return fail('NotSupportedError', `A key for ${name} has no format "${format}".`);
}
