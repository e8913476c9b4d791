// AES in the modes CBC, CTR, ECB and GCM, a part of the message at a time.

import type { Done } from 'readable-stream/lib/stream.js';

import type { Buffer as Bytes } from '../buffer/instance.ts';
import { coded, unsupported } from '../shared/errors.ts';
import type { Decoder } from '../stringDecoder/index.ts';
import { secretOf } from './key-object.ts';
import { LazyTransform } from './lazy-stream.ts';

declare const native: {
  /** For CBC and ECB, whole blocks with no padding. For GCM, with no tag. */
  aesPart(
    key: Uint8Array,
    mode: string,
    iv: Uint8Array,
    offset: number,
    encrypts: boolean,
    data: Uint8Array,
  ): Uint8Array;
  /** A whole message, which ends with its tag. Nothing, if that is wrong. */
  aes(
    key: Uint8Array,
    mode: { name: 'AES-GCM'; size: number; iv: Uint8Array; additional: Uint8Array },
    encrypts: boolean,
    data: Uint8Array,
  ): Uint8Array | undefined;
};

const { Buffer, toBuffer } = load('node/buffer');

const BLOCK = 16;
const TAG_LENGTHS = [4, 8, 12, 13, 14, 15, 16];

export const CIPHERS = [128, 192, 256].flatMap((bits) =>
  ['cbc', 'ctr', 'ecb', 'gcm'].map((mode) => `aes-${bits}-${mode}`),
);

const badState = (action: string) =>
  coded('ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${action}`);
const badLength = () => coded('ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH', 'wrong final block length');
const badTag = (length: number) =>
  coded('ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${length}`, TypeError);

class Cipher extends LazyTransform {
  readonly #encrypts: boolean;
  readonly #mode: string;
  readonly #key: Uint8Array;
  readonly #tagLength: number | undefined;
  #iv: Uint8Array;
  #offset = 0;
  #pads = true;
  #isDone = false;
  /** In CBC and ECB, what is not yet a whole block. In GCM, all of the input, which the tag is made from. */
  #held: Uint8Array[] = [];
  readonly #additional: Uint8Array[] = [];
  #tag: Uint8Array | undefined;
  #decoder: Decoder | undefined;

  constructor(encrypts: boolean, [algorithm, key, iv, options]: unknown[]) {
    super();
    const name = String(algorithm)
      .toLowerCase()
      .replace(/^aes(\d+)$/, 'aes-$1-cbc');
    if (!CIPHERS.includes(name)) {
      throw unsupported(
        `The cipher "${String(algorithm)}"`,
        'There is AES, in the modes CBC, CTR, ECB and GCM',
      );
    }
    this.#encrypts = encrypts;
    this.#mode = name.slice(-3);
    this.#key = Buffer.from(secretOf(key));
    this.#iv = Buffer.from(toBuffer(iv ?? '', 'iv'));
    this.#tagLength = (options as { authTagLength?: number } | undefined)?.authTagLength;
    if (
      this.#mode === 'gcm' ? this.#iv.length === 0 : this.#iv.length !== (this.#mode === 'ecb' ? 0 : BLOCK)
    ) {
      throw coded('ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector', TypeError);
    }
    if (!name.includes(`-${this.#key.length * 8}-`)) {
      throw coded('ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length', RangeError);
    }
    if (this.#tagLength !== undefined && !TAG_LENGTHS.includes(this.#tagLength))
      throw badTag(this.#tagLength);
  }

  update(data: unknown, inputEncoding?: unknown, outputEncoding?: unknown): Bytes | string {
    if (this.#isDone) throw badState('update');
    let input = toBuffer(data, 'data', inputEncoding);
    if (this.#mode === 'gcm') this.#held.push(Buffer.from(input));
    else if (this.#mode !== 'ctr') {
      input = Buffer.concat([...this.#held, input]);
      // The last block may be the one with the padding, which only `final` can know.
      const usable = !this.#encrypts && this.#pads ? Math.max(input.length - 1, 0) : input.length;
      this.#held = [input.subarray(usable - (usable % BLOCK))];
      input = input.subarray(0, usable - (usable % BLOCK));
    }
    return this.#present(this.#apply(input), outputEncoding);
  }

  final(outputEncoding?: unknown): Bytes | string {
    if (this.#isDone) throw badState('final');
    this.#isDone = true;
    const held = Buffer.concat(this.#held.splice(0));
    if (this.#mode === 'gcm') this.#authenticate(held);
    const last = this.#mode === 'cbc' || this.#mode === 'ecb' ? this.#lastBlock(held) : Buffer.alloc(0);
    const output = this.#present(last, outputEncoding);
    return typeof output === 'string' ? output + (this.#decoder?.end() ?? '') : output;
  }

  setAutoPadding(pads: unknown = true): this {
    this.#pads = Boolean(pads);
    return this;
  }

  setAAD(data: unknown, options?: { encoding?: string }): this {
    if (this.#mode !== 'gcm' || this.#isDone || this.#offset > 0) throw badState('setAAD');
    this.#additional.push(Buffer.from(toBuffer(data, 'buffer', options?.encoding)));
    return this;
  }

  getAuthTag(): Bytes {
    if (!this.#encrypts || !this.#tag) throw badState('getAuthTag');
    return Buffer.from(this.#tag);
  }

  setAuthTag(tag: unknown, encoding?: unknown): this {
    if (this.#encrypts || this.#mode !== 'gcm' || this.#isDone) throw badState('setAuthTag');
    const bytes = Buffer.from(toBuffer(tag, 'buffer', encoding));
    if (!TAG_LENGTHS.includes(bytes.length) || bytes.length !== (this.#tagLength ?? bytes.length)) {
      throw badTag(bytes.length);
    }
    this.#tag = bytes;
    return this;
  }

  override _transform(chunk: Uint8Array, _: string, done: Done): void {
    this.push(this.update(chunk));
    done();
  }

  override _flush(done: Done): void {
    try {
      this.push(this.final());
    } catch (error) {
      done(error);
      return;
    }
    done();
  }

  #apply(input: Uint8Array): Bytes {
    const output = native.aesPart(this.#key, this.#mode, this.#iv, this.#offset, this.#encrypts, input);
    this.#offset += input.length;
    if (this.#mode === 'cbc' && input.length > 0) {
      this.#iv = Buffer.from((this.#encrypts ? output : input).subarray(-BLOCK));
    }
    return toBuffer(output, 'output');
  }

  #lastBlock(held: Bytes): Bytes {
    const missing = BLOCK - (held.length % BLOCK);
    if (this.#pads && this.#encrypts)
      return this.#apply(Buffer.concat([held, Buffer.alloc(missing, missing)]));
    if (missing !== BLOCK || (this.#pads && held.length === 0)) throw badLength();
    const block = this.#apply(held);
    if (!this.#pads) return block;
    const padding = block.at(-1) ?? 0;
    if (padding < 1 || padding > BLOCK || !block.subarray(-padding).equals(Buffer.alloc(padding, padding))) {
      throw coded('ERR_OSSL_BAD_DECRYPT', 'bad decrypt');
    }
    return block.subarray(0, -padding);
  }

  #authenticate(input: Bytes): void {
    const length = this.#tag?.length ?? this.#tagLength ?? BLOCK;
    const mode = {
      name: 'AES-GCM',
      size: length * 8,
      iv: this.#iv,
      additional: Buffer.concat(this.#additional),
    } as const;
    if (this.#encrypts) this.#tag = native.aes(this.#key, mode, true, input)?.slice(-length);
    else if (!this.#tag || !native.aes(this.#key, mode, false, Buffer.concat([input, this.#tag]))) {
      throw new Error('Unsupported state or unable to authenticate data');
    }
  }

  /** A character, or a group of base64, may lie across two parts. */
  #present(bytes: Bytes, encoding: unknown): Bytes | string {
    if (typeof encoding !== 'string' || encoding === 'buffer') return bytes;
    this.#decoder ??= new (load('node/stringDecoder').StringDecoder)(encoding);
    return this.#decoder.write(bytes);
  }
}

export class Cipheriv extends Cipher {
  constructor(...args: unknown[]) {
    super(true, args);
  }
}

export class Decipheriv extends Cipher {
  constructor(...args: unknown[]) {
    super(false, args);
  }
}
