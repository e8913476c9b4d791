// Making key pairs, encrypting with RSA, and agreeing on a secret.

import { RSA_PKCS1_OAEP_PADDING, RSA_PKCS1_PADDING } from 'unenv/node/internal/crypto/constants';

import { promised } from '../../shared/webidl.ts';
import { coded, toInteger, unsupported } from '../shared/errors.ts';
import { PROMISIFIED, withCallback } from '../shared/functions.ts';
import {
  type AsymmetricKey,
  FAMILIES,
  type Family,
  fromDer,
  fromParts,
  partsOf,
  publicOf,
} from './formats.ts';
import { webHash } from './hash.ts';
import { KeyObject, optionsOf, pairKeyOf } from './key-object.ts';

type Options = Record<string, unknown>;
type Made = Uint8Array | undefined;

declare const native: {
  generate(family: string): Made;
  generateRsa(bits: number, exponent: number): Made;
  oaep(key: Uint8Array, hash: string, label: Uint8Array, encrypts: boolean, data: Uint8Array): Made;
  encryptPkcs1(key: Uint8Array, data: Uint8Array): Made;
  agree(family: string, ours: Uint8Array, theirs: Uint8Array): Made;
};

const { present, toBuffer } = load('node/buffer');

export const CURVES = FAMILIES.flatMap(({ curve }) => curve ?? []);

function succeeded(result: Made, problem: string): Uint8Array {
  if (!result) throw coded('ERR_CRYPTO_OPERATION_FAILED', problem);
  return toBuffer(result, 'result');
}

function curveNamed(wanted: unknown): Family {
  const family = FAMILIES.find(
    ({ name, curve }) => curve !== undefined && (wanted === curve || wanted === name),
  );
  if (!family) throw unsupported(`The curve "${String(wanted)}"`, `There are ${CURVES.join(', ')}`);
  return family;
}

function generate(type: unknown, options: Options): AsymmetricKey {
  const family = type === 'ec' ? curveNamed(options.namedCurve) : FAMILIES.find((it) => it.type === type);
  if (!family) throw unsupported(`The key type "${String(type)}"`, 'There are rsa, ec, ed25519 and x25519');
  const der =
    type === 'rsa'
      ? native.generateRsa(
          toInteger(options.modulusLength, 'options.modulusLength', 1024, 4096),
          toInteger(options.publicExponent ?? 0x10001, 'options.publicExponent', 3, 0xffffffff),
        )
      : native.generate(family.name);
  return fromDer('pkcs8', succeeded(der, 'No key can be made with these options.'));
}

function generateKeyPairSync(type: unknown, options: Options = {}): object {
  const key = generate(type, options);
  const encoded = (half: AsymmetricKey, encoding: unknown) =>
    encoding ? new KeyObject(half).export(encoding as Options) : new KeyObject(half);
  return {
    publicKey: encoded(publicOf(key), options.publicKeyEncoding),
    privateKey: encoded(key, options.privateKeyEncoding),
  };
}

function rsa(encrypts: boolean, given: unknown, data: unknown): Uint8Array {
  const { der } = pairKeyOf(given, encrypts ? 'public' : 'private');
  const { padding = RSA_PKCS1_OAEP_PADDING, oaepHash = 'sha1', oaepLabel = '', encoding } = optionsOf(given);
  const bytes = toBuffer(data, 'buffer', encoding);
  const problem = encrypts
    ? 'The key is not RSA, or the data is too large for it.'
    : 'The data cannot be decrypted.';
  if (encrypts && padding === RSA_PKCS1_PADDING) return succeeded(native.encryptPkcs1(der, bytes), problem);
  if (padding !== RSA_PKCS1_OAEP_PADDING) throw unsupported('That padding', 'Use RSA_PKCS1_OAEP_PADDING');
  return succeeded(
    native.oaep(der, webHash(oaepHash)[0], toBuffer(oaepLabel, 'oaepLabel'), encrypts, bytes),
    problem,
  );
}

function agree(ours: AsymmetricKey, theirs: AsymmetricKey): Uint8Array {
  return succeeded(native.agree(ours.family.name, ours.der, theirs.der), 'The keys are not of one curve.');
}

class ECDH {
  readonly #family: Family;
  #key: AsymmetricKey | undefined;

  constructor(curve: unknown) {
    this.#family = curveNamed(curve);
  }

  generateKeys(encoding?: unknown, format?: unknown): unknown {
    this.#key = generate('ec', { namedCurve: this.#family.name });
    return this.getPublicKey(encoding, format);
  }

  setPrivateKey(key: unknown, encoding?: unknown): this {
    this.#key = fromParts(this.#family.name, true, [toBuffer(key, 'key', encoding)]);
    return this;
  }

  getPrivateKey(encoding?: unknown): unknown {
    return partsOf(this.#own()).map((part) => present(part, encoding))[0];
  }

  getPublicKey(encoding?: unknown, format?: unknown): unknown {
    const [point = new Uint8Array()] = partsOf(publicOf(this.#own()));
    if (format !== 'compressed') return present(point, encoding);
    // The x coordinate, after a byte that says whether y is odd.
    return present(
      point.slice(0, (point.length + 1) / 2).fill(2 + ((point.at(-1) ?? 0) & 1), 0, 1),
      encoding,
    );
  }

  computeSecret(key: unknown, inputEncoding?: unknown, outputEncoding?: unknown): unknown {
    const theirs = fromParts(this.#family.name, false, [toBuffer(key, 'key', inputEncoding)]);
    return present(agree(this.#own(), theirs), outputEncoding);
  }

  #own(): AsymmetricKey {
    if (!this.#key) throw coded('ERR_CRYPTO_OPERATION_FAILED', 'It has no key yet. Call generateKeys().');
    return this.#key;
  }
}

export const pairs = {
  ECDH,
  createECDH: (curve: unknown) => new ECDH(curve),
  diffieHellman: ({ privateKey, publicKey }: Options) =>
    agree(pairKeyOf(privateKey, 'private'), pairKeyOf(publicKey, 'public')),
  generateKeyPair: Object.assign(withCallback(generateKeyPairSync, Object.values), {
    [PROMISIFIED]: (type: unknown, options?: Options) => promised(() => generateKeyPairSync(type, options)),
  }),
  generateKeyPairSync,
  privateDecrypt: rsa.bind(undefined, false),
  publicEncrypt: rsa.bind(undefined, true),
};
