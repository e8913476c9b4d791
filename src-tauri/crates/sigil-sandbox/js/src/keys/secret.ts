// The formats of a secret key.

import {
  type Bytes,
  type Material,
  type Parameters,
  type Rights,
  unknownFormat,
} from '../shared/algorithm.ts';
import { checkJwk, fieldOf, toField, toJwk } from '../shared/jwk.ts';
import { toBytes } from '../shared/webidl.ts';

interface Kind {
  name: string;
  use: 'sig' | 'enc';
  /** The `alg` of a JSON Web Key with these bytes. */
  algOf(bytes: Uint8Array): string;
}

export function readSecret(format: string, data: unknown, rights: Rights, kind: Kind): Bytes {
  if (format === 'raw') return toBytes(data).slice();
  if (format !== 'jwk') unknownFormat(kind.name, format);
  const jwk = toJwk(data);
  const bytes = fieldOf(jwk, 'k');
  checkJwk(jwk, rights, { kty: 'oct', use: kind.use, algs: [kind.algOf(bytes)] });
  return bytes;
}

export function writeSecret(format: string, { algorithm, bytes }: Material, alg: string): Bytes | Parameters {
  if (format === 'raw') return bytes;
  return format === 'jwk' ? { kty: 'oct', alg, k: toField(bytes) } : unknownFormat(algorithm.name, format);
}
