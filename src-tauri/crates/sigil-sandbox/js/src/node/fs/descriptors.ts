// The functions that take a file descriptor, and what becomes of one that a script leaves open.

import { toInteger } from '../shared/errors.ts';
import { badDescriptor, Descriptor, toFlags } from './descriptor.ts';
import * as disk from './disk.ts';
import { toOptions, toPath } from './disk.ts';
import type { OpenFile } from './open-file.ts';
import { Stats } from './stats.ts';

declare const native: {
  currentCall(): number;
  /** For the call that is running, in place of any that it was given before. */
  atCallEnd(callback: (hasFailed?: boolean) => void): void;
};

const { toBuffer } = load('node/buffer');

const descriptors = new Map<number, Descriptor>();
/** For each file that may be unsaved, the calls that have changed it, and the descriptor that did so last. */
const changes = new Map<OpenFile, { calls: Set<number>; fd: number }>();
let lastDescriptor = 2;

export function descriptorOf(fd: unknown, syscall: string): Descriptor {
  const descriptor = descriptors.get(toInteger(fd, 'fd'));
  if (!descriptor) throw badDescriptor(syscall);
  return descriptor;
}

function noteChange(fd: number): void {
  const { file, isWritable } = descriptorOf(fd, 'write');
  if (!isWritable || !file.isUnsaved) return;
  const calls = changes.get(file)?.calls ?? new Set();
  changes.set(file, { calls: calls.add(native.currentCall()), fd });
  native.atCallEnd(settleUnsaved);
}

/** Node would have written them by now. But what a failed call leaves is likely to be half a file. */
function settleUnsaved(hasFailed = false): void {
  const { console } = load('console');
  for (const [file, { calls }] of changes) {
    if (!calls.delete(native.currentCall())) continue;
    if (calls.size === 0) changes.delete(file);
    if (!file.isUnsaved || (hasFailed && calls.size > 0)) continue;
    try {
      if (hasFailed) throw new Error('its call did not finish');
      if (file.facts().size === 0 && disk.find('stat', 'stat', file.path)?.size) {
        if (calls.size > 0) continue;
        throw new Error('that would only have emptied it');
      }
      file.save();
      console.warn(`${file.path} was still open when its call ended, and was written then. Close it.`);
    } catch (error) {
      file.revert();
      for (const [fd, other] of descriptors) if (other.file === file && other.isWritable) release(fd);
      console.error(`${file.path} was left open, and was not written: ${(error as Error).message}.`);
    }
  }
}

function release(fd: number): void {
  descriptors.get(fd)?.file.release();
  descriptors.delete(fd);
}

/** Closes it. If it was the last to change its file, that is left as it was saved, and its path is given. */
export function discard(fd: number): string | undefined {
  const file = descriptors.get(fd)?.file;
  release(fd);
  if (!file?.isUnsaved || changes.get(file)?.fd !== fd) return undefined;
  file.revert();
  return file.path;
}

export function open(path: unknown, flags?: unknown, permissions?: unknown): number {
  const descriptor = new Descriptor(toPath(path), toFlags(flags ?? 'r'), permissions);
  descriptors.set(++lastDescriptor, descriptor);
  noteChange(lastDescriptor);
  return lastDescriptor;
}

export function close(fd: unknown): void {
  const { file, isWritable } = descriptorOf(fd, 'close');
  try {
    if (isWritable) file.save();
  } finally {
    discard(fd as number);
  }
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
  const file = descriptorOf(fd, 'read');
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
  const file = descriptorOf(fd, 'write');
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
  return new Stats(descriptorOf(fd, 'fstat').facts(), toOptions(options).bigint);
}

export function fsync(fd: unknown): void {
  descriptorOf(fd, 'fsync').file.save();
}

export function ftruncate(fd: unknown, length: unknown = 0): void {
  descriptorOf(fd, 'ftruncate').truncate(toInteger(length, 'len'));
  noteChange(fd as number);
}
