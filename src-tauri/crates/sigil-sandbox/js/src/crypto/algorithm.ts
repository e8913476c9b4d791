import { isObject, toText } from '../shared/webidl.ts';

export type Parameters = Record<string, unknown>;

const HASHES = ['MD5', 'SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];

/** An algorithm is given as its name, or as an object with a name and parameters. */
export function toParameters(algorithm: unknown): Parameters {
  return isObject(algorithm) ? (algorithm as Parameters) : { name: algorithm };
}

/** The algorithm's name as `supported` spells it. */
export function nameOf(algorithm: unknown, supported: string[]): string {
  const { name } = toParameters(algorithm);
  const found = supported.find((candidate) => candidate.toUpperCase() === toText(name).toUpperCase());
  if (found) return found;
  throw new DOMException(
    `The algorithm "${toText(name)}" is not supported here. Supported: ${supported.join(', ')}.`,
    'NotSupportedError',
  );
}

export function hashOf(algorithm: unknown): string {
  return nameOf(algorithm, HASHES);
}
