// The `FileHandle` of `node:fs/promises`.

import { promised } from '../../shared/webidl.ts';
import { refusals } from '../shared/errors.ts';
import { badDescriptor } from './descriptor.ts';
import * as descriptors from './descriptors.ts';
import { toOptions } from './disk.ts';
import { readFile, writeFile } from './files.ts';

const DEFAULT_READ = 16 << 10;

/** The buffer and the rest, of arguments that may be one object with a `buffer`, or none. */
export function readArguments(args: unknown[]): [buffer: unknown, ...rest: unknown[]] {
  if (ArrayBuffer.isView(args[0])) return [args[0], ...args.slice(1)];
  return [toOptions(args[0]).buffer ?? load('node/buffer').Buffer.alloc(DEFAULT_READ), args[0]];
}

/** The promise forms also take pieces, from an iterable or a stream. */
export async function writePieces(file: unknown, data: unknown, options?: unknown): Promise<void> {
  const isPieces =
    typeof data === 'object' &&
    data !== null &&
    !ArrayBuffer.isView(data) &&
    (Symbol.asyncIterator in data || Symbol.iterator in data);
  if (isPieces) {
    const { Buffer, toBuffer } = load('node/buffer');
    const encode = (piece: unknown) => toBuffer(piece, 'data', toOptions(options).encoding);
    data = Buffer.concat(await Array.fromAsync(data as AsyncIterable<unknown>, encode));
  }
  writeFile(file, data, options);
}

export class FileHandle {
  constructor(public fd: number) {}

  read(...args: unknown[]): Promise<object> {
    const [buffer, ...rest] = readArguments(args);
    return this.#do((fd) => ({ bytesRead: descriptors.read(fd, buffer, ...rest), buffer }));
  }

  readv(buffers: unknown[], position?: unknown): Promise<object> {
    return this.#do((fd) => ({ bytesRead: descriptors.readv(fd, buffers, position), buffers }));
  }

  write(buffer: unknown, ...rest: unknown[]): Promise<object> {
    return this.#do((fd) => ({ bytesWritten: descriptors.write(fd, buffer, ...rest), buffer }));
  }

  writev(buffers: unknown[], position?: unknown): Promise<object> {
    return this.#do((fd) => ({ bytesWritten: descriptors.writev(fd, buffers, position), buffers }));
  }

  readFile(options?: unknown): Promise<unknown> {
    return this.#do((fd) => readFile(fd, options));
  }

  writeFile(data: unknown, options?: unknown): Promise<void> {
    return this.#do((fd) => writePieces(fd, data, options));
  }

  appendFile(data: unknown, options?: unknown): Promise<void> {
    return this.writeFile(data, options);
  }

  stat(options?: unknown): Promise<object> {
    return this.#do((fd) => descriptors.fstat(fd, options));
  }

  truncate(length?: unknown): Promise<void> {
    return this.#do((fd) => {
      descriptors.ftruncate(fd, length);
    });
  }

  sync(): Promise<void> {
    return this.#do(descriptors.fsync);
  }

  datasync(): Promise<void> {
    return this.sync();
  }

  close(): Promise<void> {
    return promised(() => {
      const { fd } = this;
      this.fd = -1;
      if (fd !== -1) descriptors.close(fd);
    });
  }

  createReadStream(options?: unknown): object {
    return new (load('node/fileStreams').ReadStream)(undefined, { ...toOptions(options), fd: this });
  }

  createWriteStream(options?: unknown): object {
    return new (load('node/fileStreams').WriteStream)(undefined, { ...toOptions(options), fd: this });
  }

  readLines(options?: unknown): object {
    return load('node/readline').readline.createInterface({ input: this.createReadStream(options) });
  }

  readableWebStream(): object {
    return load('node/stream').toWebReadable(this.createReadStream({ autoClose: false }) as never);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #do<Result>(work: (fd: number) => Result | Promise<Result>): Promise<Result> {
    return promised(() => {
      if (this.fd === -1) throw badDescriptor('use');
      return work(this.fd);
    });
  }
}

export const NO_METADATA = "A capability cannot change a file's mode, owner or times";

Object.assign(FileHandle.prototype, refusals('FileHandle', 'chmod chown utimes', NO_METADATA));
