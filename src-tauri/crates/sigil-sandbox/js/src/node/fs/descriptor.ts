// One opening of a file: its flags and its position.

import * as constants from 'unenv/node/internal/fs/constants';

import { wrongValue } from '../shared/errors.ts';
import * as disk from './disk.ts';
import { NOTHING, OpenFile, stale } from './open-file.ts';
import * as paths from './paths.ts';

const { O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY } = constants;

export function toFlags(flags: unknown): number {
  if (typeof flags === 'number') return flags;
  if (typeof flags !== 'string' || !/^(rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/.test(flags)) {
    throw wrongValue('flags', `is invalid. Received ${String(flags)}`);
  }
  const has = (letter: string, bits: number) => (flags.includes(letter) ? bits : 0);
  const access = has('+', O_RDWR) || has('w', O_WRONLY) || has('a', O_WRONLY);
  return access | has('w', O_CREAT | O_TRUNC) | has('a', O_CREAT | O_APPEND) | has('x', O_EXCL);
}

export class Descriptor {
  position = 0;
  readonly file: OpenFile;
  readonly isWritable: boolean;
  readonly #flags: number;
  /** A reader does not see what a later writer gathers, so that a file can be piped into itself. */
  readonly #readsDisk: boolean;
  #lastRead: disk.Facts | undefined;

  constructor(path: string, flags: number, permissions: unknown) {
    this.#flags = flags;
    this.isWritable = (flags & (O_WRONLY | O_RDWR)) !== 0;
    const found = (flags & O_CREAT ? paths.find : paths.stat)('stat', 'open', path);
    if (found && flags & O_EXCL) throw disk.fileError('EEXIST', 'file already exists', 'open', path);
    const isMadeNow =
      !found && ((flags & (O_APPEND | O_EXCL)) !== 0 || !this.isWritable || paths.isPrivate(permissions));
    if (isMadeNow) paths.write(path, NOTHING, flags & O_EXCL ? 'create' : 'append', permissions);
    else if (!found) checkFolder(path);
    else if (this.isWritable) {
      if (found.kind === 'folder')
        throw disk.fileError('EISDIR', 'illegal operation on a directory', 'open', path);
      paths.access('mayWrite', 'open', path);
    }
    this.file = OpenFile.acquire(path);
    this.#readsDisk = !this.isWritable && !this.file.isUnsaved;
    if (this.isWritable && !isMadeNow && (!found || flags & O_TRUNC)) this.truncate(0);
  }

  /** Gives fewer bytes only at the file's end, or past a few megabytes. */
  read(offset: number, length: number): Uint8Array {
    if (this.#flags & O_WRONLY) throw badDescriptor('read');
    const { path, isGone } = this.file;
    const content = this.#readsDisk && !isGone ? undefined : this.file.content();
    if (content) return content.slice(offset, offset + length);
    if (isGone) throw stale(path);
    const { data, ...facts } = disk.read(path, offset, length);
    if (offset > 0 && this.#lastRead && !disk.isSameFile(this.#lastRead, facts)) throw stale(path);
    this.#lastRead = facts;
    return data;
  }

  write(bytes: Uint8Array, offset: number): void {
    if (!this.isWritable) throw badDescriptor('write');
    if (!(this.#flags & O_APPEND)) this.file.write(bytes, offset);
    else if (this.file.isGone) this.file.write(bytes, this.file.facts().size);
    else paths.write(this.file.path, bytes, 'append');
  }

  truncate(length: number): void {
    if (!this.isWritable) throw badDescriptor('ftruncate');
    this.file.truncate(length);
    if (this.#flags & O_APPEND) this.file.save();
  }

  facts(): disk.Facts {
    return this.#readsDisk && !this.file.isGone
      ? disk.act('stat', 'fstat', this.file.path)
      : this.file.facts();
  }
}

/** So that a file which cannot be made fails when it is opened, and not once it is written. */
function checkFolder(path: string): void {
  try {
    disk.act('mayWrite', 'open', load('node/path').local.dirname(path));
  } catch (error) {
    const { code, message } = error as Error & { code: string };
    const reason = message.slice(code.length + 2, message.lastIndexOf(", open '"));
    throw disk.fileError(code, reason, 'open', path);
  }
}

export function badDescriptor(syscall: string): Error {
  return disk.fileError('EBADF', 'bad file descriptor', syscall);
}
