// One compression or decompression, in the shape of Node's own handle, which pngjs and tar reach into.

import { codes } from 'unenv/node/internal/zlib/codes';

import { toInteger } from '../shared/errors.ts';

export type Format = 'zlib' | 'gzip' | 'raw' | 'brotli' | 'either';

export interface Settings {
  format: Format;
  compresses: boolean;
  level: number;
  windowBits: number;
  dictionary: Uint8Array;
}

/** With no input, it gives its memory back. It gives nothing once the data has ended. */
type Step = (
  input: Uint8Array | undefined,
  flush: number,
  room: number,
) => [read: number, output: Uint8Array, ended: boolean, fault: string | undefined] | undefined;

declare const native: {
  codec(settings: Settings): Step;
};

const GZIP_MAGIC = 0x1f;
const DEFAULT_LEVEL = 6;

export function zlibError(code: 'Z_BUF_ERROR' | 'Z_DATA_ERROR' | 'Z_NEED_DICT', message: string): Error {
  return Object.assign(new Error(message), { errno: codes[code], code });
}

export function toSettings(format: Format, compresses: boolean, options: Record<string, unknown>): Settings {
  const level = toInteger(options.level ?? -1, 'options.level', -1, 9);
  return {
    format,
    compresses,
    level: level < 0 ? DEFAULT_LEVEL : level,
    windowBits: toInteger(options.windowBits ?? 15, 'options.windowBits', compresses ? 8 : 0, 15),
    dictionary: load('node/buffer').toBuffer(options.dictionary ?? '', 'options.dictionary'),
  };
}

export class Codec {
  /** After `writeSync`, the room that is left for output, and the input that is left. */
  readonly writeState = new Uint32Array(2);
  hasEnded = false;
  onerror: ((error: Error) => void) | undefined;
  readonly #settings: Settings;
  #step: Step | undefined;
  #isGzip = false;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get compresses(): boolean {
    return this.#settings.compresses;
  }

  /** Gives how much of the input it took, and some output. Nothing of either means that it needs more input. */
  step(input: Uint8Array, flush: number, room: number): [read: number, output: Uint8Array] {
    // A gzip file may be several members, one after another. Anything else after the end is ignored.
    if (this.hasEnded && this.#isGzip && input[0] === GZIP_MAGIC) this.reset();
    if (!this.#step) {
      const { format, compresses } = this.#settings;
      if (!compresses && input.length === 0) return [0, input];
      this.#isGzip = !compresses && (format === 'gzip' || (format === 'either' && input[0] === GZIP_MAGIC));
      const chosen = format === 'either' ? (this.#isGzip ? 'gzip' : 'zlib') : format;
      this.#step = native.codec({ ...this.#settings, format: chosen });
    }
    const [read, output, ended, fault] = this.#step(input, flush, room) ?? [0, new Uint8Array(), true];
    if (fault) throw zlibError(fault.endsWith(' dictionary') ? 'Z_NEED_DICT' : 'Z_DATA_ERROR', fault);
    this.hasEnded = ended;
    return [read, output];
  }

  writeSync(flush: number, ...args: [Uint8Array, number, number, Uint8Array, number, number]): void {
    const [source, start, length, target, offset, size] = args;
    let input = source.subarray(start, start + length);
    let room = target.subarray(offset, offset + size);
    try {
      while (room.length > 0) {
        const [read, output] = this.step(input, flush, room.length);
        if (read === 0 && output.length === 0) break;
        room.set(output);
        [input, room] = [input.subarray(read), room.subarray(output.length)];
      }
    } catch (error) {
      this.onerror?.(error as Error);
    }
    this.writeState.set([room.length, input.length]);
  }

  reset(): void {
    this.close();
    this.#step = undefined;
    this.hasEnded = false;
  }

  close(): void {
    this.#step?.(undefined, 0, 0);
  }
}
