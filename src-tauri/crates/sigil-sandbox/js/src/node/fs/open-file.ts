// A file that a script has opened. The parent keeps nothing open, and replaces a file whole or not at
// all, so what is written to one is gathered here until it is saved. Appending needs none of that.

import * as constants from 'unenv/node/internal/fs/constants';

import { wrongValue } from '../shared/errors.ts';
import * as disk from './disk.ts';

declare const native: {
  maxWrite: number;
};

const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } = constants;
const NOTHING = new Uint8Array();

export function toFlags(flags: unknown): number {
  if (typeof flags === 'number') return flags;
  if (typeof flags !== 'string' || !/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flags)) {
    throw wrongValue('flags', `is invalid. Received ${String(flags)}`);
  }
  const has = (letter: string, bits: number) => (flags.includes(letter) ? bits : 0);
  const access = has('+', O_RDWR) || has('w', O_WRONLY) || has('a', O_WRONLY);
  return access | has('w', O_CREAT | O_TRUNC) | has('a', O_CREAT | O_APPEND) | has('x', O_EXCL);
}

export class OpenFile {
  position = 0;
  /** It has content that the file on disk does not. */
  isUnsaved = false;
  readonly #flags: number;
  #mode: disk.WriteMode = 'replace';
  /** The first `#size` bytes are the file's, once it has been written to. */
  #content: Uint8Array | undefined;
  #size = 0;
  #lastRead: disk.Facts | undefined;

  constructor(
    readonly path: string,
    flags: number,
  ) {
    this.#flags = flags;
    const found = flags & O_CREAT ? disk.find('stat', 'open', path) : disk.act('stat', 'open', path);
    if (found && flags & O_EXCL) throw disk.fileError('EEXIST', 'file already exists', 'open', path);
    if (!this.#isWritable()) return;
    if (found?.kind === 'folder')
      throw disk.fileError('EISDIR', 'illegal operation on a directory', 'open', path);
    if (found) disk.act('mayWrite', 'open', path);
    else if (flags & O_APPEND) disk.write(path, NOTHING, flags & O_EXCL ? 'create' : 'append');
    else this.#checkFolder();
    if (flags & O_APPEND || (found && !(flags & O_TRUNC))) return;
    if (flags & O_EXCL) this.#mode = 'create';
    this.#content = NOTHING;
    this.isUnsaved = true;
  }

  /** Gives fewer bytes only at the file's end, or past a few megabytes. */
  read(offset: number, length: number): Uint8Array {
    if (this.#flags & O_WRONLY) throw badDescriptor('read');
    if (this.#content) return this.#content.slice(offset, Math.min(offset + length, this.#size));
    const { data, ...facts } = disk.read(this.path, offset, length);
    if (offset > 0 && this.#lastRead && !disk.isSameFile(this.#lastRead, facts)) {
      throw disk.fileError('ESTALE', 'the file was replaced while it was being read', 'read', this.path);
    }
    this.#lastRead = facts;
    return data;
  }

  write(bytes: Uint8Array, offset: number): void {
    if (!this.#isWritable()) throw badDescriptor('write');
    if (this.#flags & O_APPEND) disk.write(this.path, bytes, 'append');
    else this.#change((size) => Math.max(size, offset + bytes.length)).set(bytes, offset);
  }

  truncate(length: number): void {
    if (!this.#isWritable()) throw badDescriptor('ftruncate');
    if (length === 0) this.#content = NOTHING;
    this.#change(() => length).fill(0, length);
    if (!(this.#flags & O_APPEND)) return;
    this.save();
    this.#content = undefined;
  }

  facts(): disk.Facts {
    if (!this.isUnsaved) return disk.act('stat', 'fstat', this.path);
    const now = Date.now();
    return { kind: 'file', size: this.#size, isReadOnly: false, accessed: now, modified: now, created: now };
  }

  save(): void {
    if (!this.isUnsaved || !this.#content) return;
    disk.write(this.path, this.#content.subarray(0, this.#size), this.#mode);
    this.isUnsaved = false;
    this.#mode = 'replace';
  }

  #isWritable(): boolean {
    return (this.#flags & (O_WRONLY | O_RDWR)) !== 0;
  }

  /** So that a file which cannot be made fails when it is opened, and not once it is written. */
  #checkFolder(): void {
    try {
      disk.act('mayWrite', 'open', load('node/path').posix.dirname(this.path.replaceAll('\\', '/')));
    } catch (error) {
      const { code, message } = error as Error & { code: string };
      const reason = message.slice(code.length + 2, message.lastIndexOf(", open '"));
      throw disk.fileError(code, reason, 'open', this.path);
    }
  }

  #change(sizeFor: (size: number) => number): Uint8Array {
    if (!this.#content) {
      this.#content = disk.readWhole(this.path);
      this.#size = this.#content.length;
    }
    const size = sizeFor(this.#size);
    if (size > native.maxWrite) {
      throw disk.fileError('EFBIG', `a write takes at most ${native.maxWrite >> 20} MB`, 'write', this.path);
    }
    if (size > this.#content.length) {
      const larger = new Uint8Array(Math.min(Math.max(size, 2 * this.#content.length), native.maxWrite));
      larger.set(this.#content);
      this.#content = larger;
    }
    this.#size = size;
    this.isUnsaved = true;
    return this.#content;
  }
}

export function badDescriptor(syscall: string): Error {
  return disk.fileError('EBADF', 'bad file descriptor', syscall);
}
