// Cloudflare's pairs of streams for bytes, of which compression streams are also made.

import {
  type ReadableByteStreamController,
  ReadableStream,
  TransformStream,
  WritableStream,
  type WritableStreamDefaultController,
} from 'web-streams-polyfill';

import { toBytes } from '../shared/webidl.ts';
import { isDisturbed, promisedLengths } from './bodies.ts';

type Chunks = Iterable<Uint8Array<ArrayBuffer>>;

export interface Converter {
  /** The chunks are given away. */
  write(bytes: Uint8Array): Chunks;
  close(): Chunks;
  /** Whether the writer must wait, with this many bytes unread, for a reader that has begun or not. */
  isFull(unread: number, isReading: boolean): boolean;
}

/** A `TransformStream` in name only: its readable side is a byte stream, which the standard's is not. */
export class ByteTransform {
  readonly #readable: ReadableStream;
  readonly #writable: WritableStream;

  static {
    Object.setPrototypeOf(this.prototype, TransformStream.prototype);
  }

  constructor(converter: Converter) {
    let output: ReadableByteStreamController;
    let input: WritableStreamDefaultController;
    let isCancelled = false;
    let resume: (() => void) | undefined;
    const isFull = () =>
      !isCancelled &&
      !input.signal.aborted &&
      converter.isFull(1 - (output.desiredSize ?? 1), isDisturbed(this.#readable));

    const pass = async (convert: () => Chunks) => {
      try {
        for (const chunk of convert()) {
          if (chunk.length > 0) output.enqueue(chunk);
          while (isFull()) await new Promise<void>((resolve) => (resume = resolve));
        }
      } catch (error) {
        output.error(error);
        throw error;
      }
    };

    this.#readable = new ReadableStream(
      {
        type: 'bytes',
        start: (controller) => void (output = controller),
        pull: () => resume?.(),
        cancel(reason) {
          isCancelled = true;
          input.error(reason);
          resume?.();
        },
      },
      // So that `pull` is called as soon as the last byte has been read.
      { highWaterMark: 1 },
    );
    this.#writable = new WritableStream({
      start(controller) {
        input = controller;
        input.signal.addEventListener('abort', () => resume?.());
      },
      write: (chunk) => pass(() => converter.write(toChunk(chunk))),
      async close() {
        await pass(() => converter.close());
        if (isCancelled) return;
        output.close();
        output.byobRequest?.respond(0);
      },
      abort(reason) {
        output.error(reason);
      },
    });
  }

  get readable(): ReadableStream {
    return this.#readable;
  }

  get writable(): WritableStream {
    return this.#writable;
  }
}

/** A copy, since the script may reuse its buffer while the chunk waits. */
function toChunk(chunk: unknown): Uint8Array {
  return typeof chunk === 'string'
    ? new (load('encoding').TextEncoder)().encode(chunk)
    : toBytes(chunk).slice();
}

/** In place of the constructor's first argument, says that the second is the length. */
const FIXED = {};

export class IdentityTransformStream extends ByteTransform {
  constructor(strategy?: unknown, length?: number) {
    let left = strategy === FIXED ? length : undefined;
    super({
      write(bytes) {
        if (left !== undefined && (left -= bytes.length) < 0) {
          throw new TypeError('Attempt to write too many bytes through a FixedLengthStream.');
        }
        return [bytes as Uint8Array<ArrayBuffer>];
      },
      close() {
        if (left) throw new TypeError('FixedLengthStream did not see all expected bytes before close().');
        return [];
      },
      isFull: (unread) => unread > 0,
    });
    if (left !== undefined) promisedLengths.set(this.readable, left);
  }
}

export class FixedLengthStream extends IdentityTransformStream {
  constructor(length: unknown) {
    const bytes = Math.trunc(Number(length));
    if (!Number.isSafeInteger(bytes) || bytes < 0)
      throw new TypeError('A FixedLengthStream needs a length in bytes.');
    super(FIXED, bytes);
  }
}
