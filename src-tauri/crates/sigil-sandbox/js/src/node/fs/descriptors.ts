// The functions that take a file descriptor, and what becomes of one that a script leaves open.

import { toInteger } from '../shared/errors.ts';
import { toOptions, toPath } from './disk.ts';
import { badDescriptor, OpenFile, toFlags } from './open-file.ts';
import { Stats } from './stats.ts';

declare const native: {
  currentCall(): number;
  /** For the call that is running, in place of any that it was given before. */
  atCallEnd(callback: (hasFailed?: boolean) => void): void;
};

const { toBuffer } = load('node/buffer');

const files = new Map<number, OpenFile>();
/** For each descriptor that may have unsaved content, the call that last changed it. */
const writers = new Map<number, number>();
let lastDescriptor = 2;

export function find(fd: number): OpenFile | undefined {
  return files.get(fd);
}

export function fileOf(fd: unknown, syscall: string): OpenFile {
  const file = files.get(toInteger(fd, 'fd'));
  if (!file) throw badDescriptor(syscall);
  return file;
}

function noteChange(fd: number): void {
  if (!files.get(fd)?.isUnsaved) return;
  writers.set(fd, native.currentCall());
  native.atCallEnd(settleUnsaved);
}

/** Node would have written them by now. But what a failed call leaves is likely to be half a file. */
function settleUnsaved(hasFailed = false): void {
  const { console } = load('console');
  for (const [fd, call] of writers) {
    const file = files.get(fd);
    if (call !== native.currentCall() || !writers.delete(fd) || !file?.isUnsaved) continue;
    try {
      if (hasFailed) throw new Error('its call did not finish');
      file.save();
      console.warn(`${file.path} was still open when its call ended, and was written then. Close it.`);
    } catch (error) {
      discard(fd);
      console.error(`${file.path} was left open, and was not written: ${(error as Error).message}.`);
    }
  }
}

/** Closes it, and leaves the file as it was when it was last saved. */
export function discard(fd: number): void {
  files.delete(fd);
  writers.delete(fd);
}

export function open(path: unknown, flags?: unknown): number {
  const file = new OpenFile(toPath(path), toFlags(flags ?? 'r'));
  files.set(++lastDescriptor, file);
  noteChange(lastDescriptor);
  return lastDescriptor;
}

export function close(fd: unknown): void {
  const file = fileOf(fd, 'close');
  discard(fd as number);
  file.save();
}

function toPosition(value: unknown): number | undefined {
  const isGiven = (typeof value === 'number' || typeof value === 'bigint') && value >= 0;
  return isGiven ? toInteger(Number(value), 'position') : undefined;
}

/** The part of a buffer that `(offset, length, position)` or an object of those names, and the position. */
function locate(buffer: unknown, args: unknown[]): [Uint8Array, number | undefined] {
  const named = toOptions(args[0]);
  const [offset, length, position] =
    typeof args[0] === 'object' && args[0] !== null ? [named.offset, named.length, named.position] : args;
  const bytes = toBuffer(buffer, 'buffer');
  const start = toInteger(offset ?? 0, 'offset', 0, bytes.length);
  const count = toInteger(length ?? bytes.length - start, 'length', 0, bytes.length - start);
  return [bytes.subarray(start, start + count), toPosition(position)];
}

export function read(fd: unknown, buffer: unknown, ...args: unknown[]): number {
  if (fd === 0) return 0;
  const file = fileOf(fd, 'read');
  const [room, position] = locate(buffer, args);
  let count = 0;
  while (count < room.length) {
    const part = file.read((position ?? file.position) + count, room.length - count);
    if (part.length === 0) break;
    room.set(part, count);
    count += part.length;
  }
  if (position === undefined) file.position += count;
  return count;
}

export function write(fd: unknown, data: unknown, ...args: unknown[]): number {
  const [bytes, position] =
    typeof data === 'string' ? [toBuffer(data, 'buffer', args[1]), toPosition(args[0])] : locate(data, args);
  if (fd === 1 || fd === 2) {
    load('node/process').process[fd === 1 ? 'stdout' : 'stderr'].write(bytes);
    return bytes.length;
  }
  const file = fileOf(fd, 'write');
  file.write(bytes, position ?? file.position);
  if (position === undefined) file.position += bytes.length;
  noteChange(fd as number);
  return bytes.length;
}

function inTurn(transfer: typeof read) {
  return (fd: unknown, buffers: unknown[], position?: unknown): number => {
    const start = toPosition(position);
    const next = (done: number, buffer: unknown) =>
      done + transfer(fd, buffer, { position: start === undefined ? start : start + done });
    return buffers.reduce(next, 0);
  };
}

export const readv = inTurn(read);
export const writev = inTurn(write);

export function fstat(fd: unknown, options?: unknown): Stats {
  return new Stats(fileOf(fd, 'fstat').facts(), toOptions(options).bigint);
}

export function fsync(fd: unknown): void {
  fileOf(fd, 'fsync').save();
}

export function ftruncate(fd: unknown, length: unknown = 0): void {
  fileOf(fd, 'ftruncate').truncate(toInteger(length, 'len'));
  noteChange(fd as number);
}
