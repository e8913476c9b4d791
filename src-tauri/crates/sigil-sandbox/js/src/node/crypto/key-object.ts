// `KeyObject`, and the many things that Node takes in place of one.

import { viewOf } from '../../shared/webidl.ts';
import { coded, unsupported, wrongType, wrongValue } from '../shared/errors.ts';
import { fromPem, toPem } from './der.ts';
import {
  type AsymmetricKey,
  fromDer,
  fromJwk,
  partsOf,
  publicOf,
  toDer,
  toJwk,
  unreadable,
} from './formats.ts';

type Material = AsymmetricKey | Uint8Array;
type Options = Record<string, unknown>;

const { Buffer, toBuffer } = load('node/buffer');

/** PEM's labels, and the type of the DER under each. */
const TYPES: Record<string, string | undefined> = {
  'PRIVATE KEY': 'pkcs8',
  'PUBLIC KEY': 'spki',
  'RSA PRIVATE KEY': 'pkcs1',
  'RSA PUBLIC KEY': 'pkcs1',
  'EC PRIVATE KEY': 'sec1',
  CERTIFICATE: 'certificate',
};

const encrypted = () => unsupported('A key under a passphrase', 'Keep the plain key in a SECRET: binding');

let materialOf: (key: KeyObject) => Material;

export class KeyObject {
  readonly #material: Material;

  static {
    materialOf = (key) => key.#material;
  }

  constructor(material: Material) {
    this.#material = material;
  }

  static from(key: unknown): KeyObject {
    const { type, bytes } = load('crypto').materialOf(key);
    return new KeyObject(type === 'secret' ? bytes : fromDer(type === 'private' ? 'pkcs8' : 'spki', bytes));
  }

  get type(): string {
    return this.#pair ? (this.#pair.isPrivate ? 'private' : 'public') : 'secret';
  }

  get symmetricKeySize(): number | undefined {
    return this.#material instanceof Uint8Array ? this.#material.length : undefined;
  }

  get asymmetricKeyType(): string | undefined {
    return this.#pair?.family.type;
  }

  get asymmetricKeyDetails(): object | undefined {
    const pair = this.#pair;
    if (pair?.family.type !== 'rsa')
      return pair && (pair.family.curve ? { namedCurve: pair.family.curve } : {});
    const [modulus, publicExponent] = partsOf(pair).map((part) => BigInt(`0x${part.toHex()}`));
    return { modulusLength: modulus?.toString(2).length, publicExponent };
  }

  export({ format, type, cipher }: Options = {}): unknown {
    const key = this.#material;
    if (key instanceof Uint8Array) {
      return format === 'jwk' ? { kty: 'oct', k: Buffer.from(key).toString('base64url') } : Buffer.from(key);
    }
    if (cipher) throw encrypted();
    if (format === 'jwk') return toJwk(key);
    const der = toDer(type, key);
    if (!der) throw wrongValue('options.type', `does not suit this key. Received ${String(type)}`);
    if (format === 'der') return Buffer.from(der);
    if (format !== 'pem') throw wrongValue('options.format', `is invalid. Received ${String(format)}`);
    const prefix = type === 'pkcs1' ? 'RSA ' : type === 'sec1' ? 'EC ' : '';
    return toPem(`${prefix}${this.type.toUpperCase()} KEY`, der);
  }

  equals(other: KeyObject): boolean {
    const bytesOf = (key: Material) => (key instanceof Uint8Array ? key : Buffer.concat(partsOf(key)));
    return (
      this.type === other.type && Buffer.compare(bytesOf(this.#material), bytesOf(other.#material)) === 0
    );
  }

  get #pair(): AsymmetricKey | undefined {
    return this.#material instanceof Uint8Array ? undefined : this.#material;
  }
}
Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, { value: 'KeyObject' });

function materialIn(key: unknown): Material | undefined {
  if (key instanceof KeyObject) return materialOf(key);
  return Object.prototype.toString.call(key) === '[object CryptoKey]'
    ? materialOf(KeyObject.from(key))
    : undefined;
}

function wrongKind(expected: string): Error {
  return coded(
    'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE',
    `Invalid key object type, expected ${expected}.`,
    TypeError,
  );
}

export function secretOf(key: unknown, encoding?: unknown): Uint8Array {
  const material = materialIn(key) ?? toBuffer(key, 'key', encoding);
  if (!(material instanceof Uint8Array)) throw wrongKind('secret');
  return material;
}

/** A key comes alone, or as the `key` among the options for its use. */
export function optionsOf(given: unknown): Options {
  if (typeof given === 'string' || viewOf(given) || materialIn(given)) return { key: given };
  if (typeof given !== 'object' || given === null)
    throw wrongType('key', 'a key, or an object with one', given);
  return given as Options;
}

function read({ key, format, type, encoding }: Options): Material {
  if (format === 'jwk') return fromJwk(key as Options);
  const bytes = toBuffer(key, 'key', encoding);
  if (format === 'der') return fromDer(type, bytes);
  const pem = fromPem(bytes.toString());
  if (!pem) throw unreadable();
  if (pem.isEncrypted) throw encrypted();
  return fromDer(TYPES[pem.label], pem.der);
}

/** A private key also serves where a public one is wanted. */
export function pairKeyOf(given: unknown, wanted: 'private' | 'public'): AsymmetricKey {
  const options = optionsOf(given);
  const key = materialIn(options.key) ?? read(options);
  if (key instanceof Uint8Array || (wanted === 'private' && !key.isPrivate)) throw wrongKind(wanted);
  return wanted === 'public' ? publicOf(key) : key;
}
