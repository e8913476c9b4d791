// Reading and writing JSON Web Keys.

import { type Bytes, fail, type Parameters, type Rights } from './algorithm.ts';
import { isObject, toText, viewOf } from './webidl.ts';

export function refuseJwk(why: string): never {
  return fail('DataError', `This JSON Web Key cannot be imported: ${why}.`);
}

export function toJwk(data: unknown): Parameters {
  if (!isObject(data) || viewOf(data)) throw new TypeError('A JSON Web Key must be an object.');
  return data as Parameters;
}

/** Checks what a key says of itself against what it is imported for. */
export function checkJwk(
  jwk: Parameters,
  { extractable, usages }: Rights,
  { kty, use, algs }: { kty: string; use: 'sig' | 'enc'; algs: string[] | undefined },
): void {
  if (jwk.kty !== kty) refuseJwk(`its "kty" is not "${kty}"`);
  if (algs && jwk.alg !== undefined && !algs.includes(toText(jwk.alg))) {
    refuseJwk(`its "alg" is not "${algs.join('" or "')}"`);
  }
  if (usages.length > 0 && jwk.use !== undefined && jwk.use !== use) refuseJwk(`its "use" is not "${use}"`);
  if (jwk.ext === false && extractable) refuseJwk('it is not extractable');
  if (jwk.key_ops === undefined) return;
  const allowed = Array.from(jwk.key_ops as Iterable<unknown>, toText);
  if (new Set(allowed).size < allowed.length) refuseJwk('its "key_ops" repeat themselves');
  const missing = usages.find((usage) => !allowed.includes(usage));
  if (missing !== undefined) refuseJwk(`its "key_ops" lack "${missing}"`);
}

/** Like workerd, takes either alphabet of base64. */
export function fieldOf(jwk: Parameters, name: string): Bytes {
  if (jwk[name] === undefined) refuseJwk(`it has no "${name}"`);
  const text = toText(jwk[name]).replaceAll('-', '+').replaceAll('_', '/');
  try {
    return Uint8Array.fromBase64(text);
  } catch {
    return refuseJwk(`its "${name}" is not base64url`);
  }
}

export function toField(bytes: Uint8Array): string {
  return bytes.toBase64({ alphabet: 'base64url', omitPadding: true });
}
