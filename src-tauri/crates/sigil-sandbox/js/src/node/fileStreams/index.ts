// `fs.ReadStream` and `fs.WriteStream`, apart from `node:fs` so that it loads without the streams.

import type { Done } from 'readable-stream/lib/stream.js';

import { toInteger } from '../shared/errors.ts';
import { initialiseAs, oldStyleClass } from '../shared/functions.ts';

const { Buffer } = load('node/buffer');
const files = load('node/fs');
const { finished, Readable, Writable } = load('node/stream').stream;

const READ_SIZE = 64 << 10;

type FileStream = Reading | Writing;

/** The `FileHandle` of each stream that was made from one. */
const handles = new WeakMap<FileStream, { fd: number }>();

function attempt(done: Done, work: () => void): void {
  try {
    work();
  } catch (error) {
    done(error);
    return;
  }
  done();
}

function prepare(stream: FileStream, path: unknown, options: Record<string, unknown>, flags: string): void {
  const { fd, start } = options as { fd?: number | { fd: number } | null; start?: unknown };
  if (typeof fd === 'object' && fd) handles.set(stream, fd);
  stream.fd = typeof fd === 'object' ? (fd?.fd ?? null) : (fd ?? null);
  if (stream.fd === null) stream.path = files.toPath(path);
  stream.flags = options.flags ?? flags;
  stream.mode = options.mode;
  stream.autoClose = options.autoClose !== false;
  stream.start = stream.pos = start === undefined ? start : toInteger(start, 'start');
}

function open(stream: FileStream, done: Done): void {
  if (stream.fd !== null) {
    done();
    return;
  }
  attempt(done, () => (stream.fd = files.open(stream.path, stream.flags, stream.mode)));
  if (stream.pending) return;
  stream.emit('open', stream.fd);
  stream.emit('ready');
}

function release(stream: FileStream, how: (fd: number) => void): void {
  const { fd } = stream;
  const handle = handles.get(stream);
  stream.fd = null;
  if (handle) handle.fd = -1;
  if (fd !== null) how(fd);
}

class Reading extends Readable {
  declare fd: number | null;
  declare path?: string;
  declare flags: unknown;
  declare mode: unknown;
  declare autoClose: boolean;
  declare start?: number;
  declare pos?: number;
  declare end: number;
  declare bytesRead: number;

  get pending(): boolean {
    return this.fd === null;
  }

  override _construct(done: Done): void {
    open(this, done);
  }

  override _read(size: number): void {
    const room = Buffer.alloc(Math.max(Math.min(size, this.end + 1 - (this.pos ?? this.bytesRead)), 0));
    let count;
    try {
      count = files.read(this.fd, room, 0, room.length, this.pos);
    } catch (error) {
      this.destroy(error);
      return;
    }
    this.bytesRead += count;
    if (this.pos !== undefined) this.pos += count;
    // A push from within `_read` would let one turn of the stream's loop take the whole file.
    const chunk = count === room.length ? room : Buffer.from(room.subarray(0, count));
    load('node/process').nextTick(() => this.push(count > 0 ? chunk : null));
  }

  override _destroy(error: unknown, done: Done): void {
    attempt(
      (failure) => {
        done(error ?? failure);
      },
      () => {
        release(this, files.close);
      },
    );
  }

  close(callback?: Done): void {
    if (callback) finished(this, {}, callback);
    this.destroy();
  }
}

class Writing extends Writable {
  declare fd: number | null;
  declare path?: string;
  declare flags: unknown;
  declare mode: unknown;
  declare autoClose: boolean;
  declare start?: number;
  declare pos?: number;
  declare bytesWritten: number;

  get pending(): boolean {
    return this.fd === null;
  }

  override _construct(done: Done): void {
    open(this, done);
  }

  override _write(chunk: Uint8Array, _: string, done: Done): void {
    attempt(done, () => {
      this.bytesWritten += files.write(this.fd, chunk, 0, chunk.length, this.pos);
      if (this.pos !== undefined) this.pos += chunk.length;
    });
  }

  /** The file is there by the time that `finish` is heard. */
  override _final(done: Done): void {
    attempt(done, () => {
      if (this.fd !== null && this.fd > 2) files.fsync(this.fd);
    });
  }

  /** A stream that breaks off leaves the file as it was. */
  override _destroy(error: unknown, done: Done): void {
    release(this, (fd) => {
      const lost = files.discard(fd);
      if (error || lost === undefined) return;
      load('console').console.warn(`${lost} was not written, since its stream was destroyed. Call end().`);
    });
    done(error);
  }

  close(callback?: Done): void {
    if (callback) finished(this, {}, callback);
    if (!this.autoClose) this.once('finish', () => this.destroy());
    this.end();
  }
}

const ReadStream = oldStyleClass(
  Reading,
  (stream, path: unknown, given?: unknown) => {
    const options = files.toOptions(given);
    prepare(stream, path, options, 'r');
    stream.end =
      options.end === undefined || options.end === Infinity ? Infinity : toInteger(options.end, 'end');
    stream.bytesRead = 0;
    initialiseAs(Readable, stream, { highWaterMark: READ_SIZE, ...options, autoDestroy: stream.autoClose });
  },
  'ReadStream',
);

const WriteStream = oldStyleClass(
  Writing,
  (stream, path: unknown, given?: unknown) => {
    const options = files.toOptions(given);
    prepare(stream, path, options, 'w');
    stream.bytesWritten = 0;
    initialiseAs(Writable, stream, {
      ...options,
      defaultEncoding: options.encoding,
      autoDestroy: stream.autoClose,
    });
  },
  'WriteStream',
);

const group = { ReadStream, WriteStream };

export type Group = typeof group;
provide(group);
