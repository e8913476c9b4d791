import {
  type Algorithm,
  type Bytes,
  bytesIn,
  fail,
  integerIn,
  materialFrom,
  NO_BYTES,
  type Parameters,
  type Rights,
  type Transform,
} from '../shared/algorithm.ts';
import { toBytes } from '../shared/webidl.ts';
import { readSecret, writeSecret } from './secret.ts';

interface Mode {
  name: string;
  /** For CTR, the counter. */
  iv: Uint8Array;
  additional: Uint8Array;
  /** In bits: of the tag for GCM, and of the part that counts for CTR. */
  size: number;
}

declare const native: {
  random(length: number): Bytes;
  aes(key: Uint8Array, mode: Mode, encrypt: boolean, data: Uint8Array): Bytes | undefined;
};

const KEY_BITS = [128, 192, 256];
const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];
const WRAPPING = ['wrapKey', 'unwrapKey'];

function demand(holds: boolean, message: string): void {
  if (!holds) fail('OperationError', message);
}

function lengthOf(parameters: Parameters): number {
  const length = integerIn(parameters, 'length');
  demand(KEY_BITS.includes(length), `An AES key has 128, 192 or 256 bits, not ${length}.`);
  return length;
}

/** `settle` checks the parameters of one operation. */
function mode(name: string, settle: (parameters: Parameters, data: Uint8Array) => Partial<Mode>): Algorithm {
  const usages = name === 'AES-KW' ? WRAPPING : ['encrypt', 'decrypt', ...WRAPPING];
  const algOf = (bytes: Uint8Array) => `A${bytes.length * 8}${name.slice('AES-'.length)}`;
  const material = (bytes: Bytes, rights: Rights) =>
    materialFrom('secret', { name, length: bytes.length * 8 }, bytes, rights, usages);
  const transform =
    (encrypt: boolean, why: string): Transform =>
    (parameters, key, data) => {
      const settled = { name, iv: NO_BYTES, additional: NO_BYTES, size: 0, ...settle(parameters, data) };
      return native.aes(key.bytes, settled, encrypt, data) ?? fail('OperationError', `${name} ${why}`);
    };

  return {
    lengthOf,
    generate: (parameters, rights) => material(native.random(lengthOf(parameters) / 8), rights),
    read(format, data, _, rights) {
      const bytes = readSecret(format, data, rights, { name, use: 'enc', algOf });
      const bits = bytes.length * 8;
      if (!KEY_BITS.includes(bits)) fail('DataError', `An AES key has 128, 192 or 256 bits, not ${bits}.`);
      return material(bytes, rights);
    },
    write: (format, key) => writeSecret(format, key, algOf(key.bytes)),
    encrypt: transform(true, 'cannot encrypt this much data with these parameters.'),
    decrypt: transform(
      false,
      'decryption failed: the data was changed, or the key or a parameter is not the one that encrypted it.',
    ),
  };
}

export const aes = {
  'AES-CBC': mode('AES-CBC', (parameters) => {
    const iv = bytesIn(parameters, 'iv');
    demand(iv.length === 16, `The iv of AES-CBC must be 16 bytes long, not ${iv.length}.`);
    return { iv };
  }),

  'AES-CTR': mode('AES-CTR', (parameters) => {
    const [iv, size] = [bytesIn(parameters, 'counter'), integerIn(parameters, 'length')];
    demand(iv.length === 16, `The counter of AES-CTR must be 16 bytes long, not ${iv.length}.`);
    demand(size > 0 && size <= 128, `The length of AES-CTR must be from 1 to 128, not ${size}.`);
    return { iv, size };
  }),

  'AES-GCM': mode('AES-GCM', (parameters) => {
    const iv = bytesIn(parameters, 'iv');
    const size = parameters.tagLength === undefined ? 128 : integerIn(parameters, 'tagLength');
    demand(iv.length > 0, 'The iv of AES-GCM must not be empty.');
    demand(TAG_BITS.includes(size), `The tagLength of AES-GCM must be one of ${TAG_BITS.join(', ')}.`);
    return { iv, size, additional: toBytes(parameters.additionalData ?? NO_BYTES) };
  }),

  'AES-KW': mode('AES-KW', (_, { length }) => {
    demand(
      length >= 16 && length % 8 === 0,
      `AES-KW takes 16 bytes or more, in multiples of 8, not ${length}.`,
    );
    return {};
  }),
};
