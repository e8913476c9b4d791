// The streams of `node:zlib`, on which its other functions are built as well.

import type { Done } from 'readable-stream/lib/stream.js';
import { Z_FINISH, Z_FULL_FLUSH, Z_NO_FLUSH } from 'unenv/node/internal/zlib/constants';

import type { Buffer as Bytes } from '../buffer/instance.ts';
import { coded, toInteger } from '../shared/errors.ts';
import { initialiseAs, oldStyleClass } from '../shared/functions.ts';
import { Codec, type Format, toSettings, zlibError } from './codec.ts';

export type Options = Record<string, unknown>;

const { Buffer, toBuffer } = load('node/buffer');
const { finished, Transform } = load('node/stream').stream;

const STEP = 64 << 10;
const DEFAULT_CHUNK = 16 << 10;
const BROTLI_FINISH = 2;

/** The empty chunks that stand for a call of `flush`, each with its kind. */
const flushes = new WeakMap<object, number>();

export class Zlib extends Transform {
  declare bytesWritten: number;
  declare _handle: Codec;
  declare _chunkSize: number;
  declare _defaultFlushFlag: number;
  declare _finishFlushFlag: number;
  declare _maxOutputLength: number;
  declare _hadError: boolean;
  /** Goes on with a chunk whose output was more than the reader had room for. */
  declare _resume: (() => void) | undefined;

  /** The output of one chunk, a step at a time. */
  *_outputOf(chunk: Uint8Array, flush: number, room: number): Generator<Bytes> {
    for (let input = chunk; ;) {
      const [read, output] = this._handle.step(input, flush, room);
      this.bytesWritten += read;
      input = input.subarray(read);
      if (output.length > 0) yield toBuffer(output, 'output');
      if (read === 0 && output.length === 0) break;
      // Asking again would only add another empty block.
      if (input.length === 0 && output.length < room && flush !== Z_FINISH) break;
    }
    if (flush === Z_FINISH && !this._handle.hasEnded)
      throw zlibError('Z_BUF_ERROR', 'unexpected end of file');
  }

  _processChunk(chunk: Uint8Array, flush: number): Bytes {
    const parts = [];
    let length = 0;
    for (const part of this._outputOf(chunk, flush, STEP)) {
      parts.push(part);
      length += part.length;
      if (length > this._maxOutputLength) {
        const message = `Cannot create a Buffer larger than ${this._maxOutputLength} bytes`;
        throw coded('ERR_BUFFER_TOO_LARGE', message, RangeError);
      }
    }
    return Buffer.concat(parts, length);
  }

  /** A small input may unpack to any size, so this stops whenever the reader has enough. */
  _pump(chunk: Uint8Array, flush: number, done: Done): void {
    const parts = this._outputOf(chunk, flush, this._chunkSize);
    const resume = () => {
      this._resume = undefined;
      while (!this.destroyed) {
        let part;
        try {
          part = parts.next();
        } catch (error) {
          done(error);
          return;
        }
        if (part.done) break;
        if (!this.push(part.value)) {
          this._resume = resume;
          return;
        }
      }
      done();
    };
    resume();
  }

  override _transform(chunk: Uint8Array, _: string, done: Done): void {
    this._pump(chunk, flushes.get(chunk) ?? this._defaultFlushFlag, done);
  }

  override _flush(done: Done): void {
    // An HTTP response may name an encoding and have no body.
    const isUnused = this.bytesWritten === 0 && !this._handle.compresses;
    this._pump(new Uint8Array(), isUnused ? Z_NO_FLUSH : this._finishFlushFlag, done);
  }

  override _read(size: number): void {
    if (this._resume) this._resume();
    if (!this._resume) super._read(size);
  }

  override _destroy(error: unknown, done: Done): void {
    this._handle.close();
    done(error);
  }

  flush(kind?: unknown, callback?: unknown): void {
    const done = (typeof kind === 'function' ? kind : callback) as Done | undefined;
    const marker = Buffer.alloc(0);
    flushes.set(marker, typeof kind === 'number' ? kind : Z_FULL_FLUSH);
    if (!this.writableEnded) this.write(marker, undefined, done);
    else if (done) finished(this, {}, done);
  }

  reset(): void {
    this._handle.reset();
  }

  close(callback?: Done): void {
    if (callback) finished(this, {}, callback);
    this.destroy();
  }
}

/** All that the synchronous functions need, which is far less than a stream. */
export function prepare(zlib: Zlib, format: Format, compresses: boolean, options: Options): Zlib {
  const finishFlush = options.finishFlush ?? Z_FINISH;
  zlib.bytesWritten = 0;
  zlib._handle = new Codec(toSettings(format, compresses, options));
  zlib._chunkSize = Math.min(toInteger(options.chunkSize ?? DEFAULT_CHUNK, 'options.chunkSize', 64), STEP);
  zlib._defaultFlushFlag = toInteger(options.flush ?? Z_NO_FLUSH, 'options.flush', 0, 5);
  zlib._finishFlushFlag =
    format === 'brotli' && finishFlush === BROTLI_FINISH
      ? Z_FINISH
      : toInteger(finishFlush, 'options.finishFlush', 0, 5);
  zlib._maxOutputLength = Number(options.maxOutputLength ?? Infinity);
  return zlib;
}

export function streamClass(name: string, format: Format, compresses: boolean) {
  const initialise = (zlib: Zlib, options?: Options | null) => {
    prepare(zlib, format, compresses, options ?? {});
    // Of the options that the two have in common, `flush` means something else to a Transform.
    initialiseAs(Transform, zlib, { ...options, flush: undefined, encoding: undefined, objectMode: false });
    Object.assign(zlib, {
      _writeState: zlib._handle.writeState,
      _hadError: false,
      _outBuffer: Buffer.alloc(zlib._chunkSize),
      _outOffset: 0,
    });
    zlib._handle.onerror = (error) => {
      zlib._hadError = true;
      zlib.emit('error', error);
    };
  };
  return oldStyleClass(class extends Zlib {}, initialise, name);
}
