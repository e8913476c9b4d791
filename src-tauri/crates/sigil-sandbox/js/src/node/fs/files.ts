// The functions that take the path of a file.

import * as constants from 'unenv/node/internal/fs/constants';

import type { AbortSignal } from '../../events/abort.ts';
import type { Buffer } from '../buffer/instance.ts';
import { aborted } from '../shared/errors.ts';
import { toFlags } from './descriptor.ts';
import * as descriptors from './descriptors.ts';
import * as disk from './disk.ts';
import { forAppending, toOptions, toPath } from './disk.ts';
import * as paths from './paths.ts';
import { Stats } from './stats.ts';

const { Buffer: buffers, present, toBuffer } = load('node/buffer');
const { COPYFILE_EXCL, O_APPEND, O_CREAT, O_EXCL, O_TRUNC, W_OK } = constants;

/** Of a number or a `FileHandle`. */
function numberOf(file: unknown): number | undefined {
  const fd = typeof file === 'object' && file !== null && 'fd' in file ? file.fd : file;
  return typeof fd === 'number' ? fd : undefined;
}

function using<Result>(path: unknown, flags: unknown, work: (fd: number) => Result): Result {
  const fd = descriptors.open(path, flags);
  try {
    const result = work(fd);
    descriptors.close(fd);
    return result;
  } finally {
    descriptors.discard(fd);
  }
}

function unlessAborted(options: unknown): Record<string, unknown> {
  const { signal } = toOptions(options) as { signal?: AbortSignal };
  if (signal?.aborted) throw aborted(signal.reason);
  return toOptions(options);
}

function readRest(fd: number): Uint8Array {
  if (fd === 0) return new Uint8Array();
  const file = descriptors.descriptorOf(fd, 'read');
  const rest = buffers.alloc(Math.max(file.facts().size - file.position, 0));
  return rest.subarray(0, descriptors.read(fd, rest));
}

export function readFile(file: unknown, options?: unknown): Buffer | string {
  const { encoding, flag = 'r' } = unlessAborted(options);
  const fd = numberOf(file);
  if (fd !== undefined) return present(readRest(fd), encoding);
  return present(flag === 'r' ? paths.read(toPath(file)) : using(file, flag, readRest), encoding);
}

export function writeFile(file: unknown, data: unknown, options?: unknown): void {
  const { encoding, flag, mode } = unlessAborted(options);
  const bytes = toBuffer(data, 'data', encoding);
  const flags = toFlags(flag ?? 'w');
  const fd = numberOf(file);
  if (fd !== undefined) descriptors.write(fd, bytes);
  else if (flags & O_CREAT && flags & (O_TRUNC | O_APPEND | O_EXCL)) {
    const how = flags & O_EXCL ? 'create' : flags & O_APPEND ? 'append' : 'replace';
    paths.write(toPath(file), bytes, how, mode);
  } else using(file, flags, (opened) => descriptors.write(opened, bytes));
}

export function appendFile(file: unknown, data: unknown, options?: unknown): void {
  writeFile(file, data, forAppending(options));
}

export function truncate(path: unknown, length?: unknown): void {
  using(path, 'r+', (fd) => {
    descriptors.ftruncate(fd, length);
  });
}

function statWith(action: 'stat' | 'statLink', syscall: string) {
  return (path: unknown, options?: unknown): Stats | undefined => {
    const { bigint, throwIfNoEntry } = toOptions(options);
    const facts = (throwIfNoEntry === false ? paths.find : paths.stat)(action, syscall, toPath(path));
    return facts && new Stats(facts, bigint);
  };
}

export const stat = statWith('stat', 'stat');
export const lstat = statWith('statLink', 'lstat');

export function access(path: unknown, mode?: unknown): void {
  paths.access(Number(mode) & W_OK ? 'mayWrite' : 'mayRead', 'access', toPath(path));
}

export function exists(path: unknown): boolean {
  try {
    access(path);
    return true;
  } catch {
    return false;
  }
}

export function realpath(path: unknown, options?: unknown): Buffer | string {
  const real = disk.act('realPath', 'realpath', toPath(path)).path;
  return toOptions(options).encoding === 'buffer' ? buffers.from(real) : real;
}

export function copyFile(source: unknown, destination: unknown, mode?: unknown): void {
  const writeMode = Number(mode) & COPYFILE_EXCL ? 'create' : 'replace';
  paths.copy(toPath(source, 'src'), toPath(destination, 'dest'), writeMode);
}

export function rename(from: unknown, to: unknown): void {
  paths.rename(toPath(from, 'oldPath'), toPath(to, 'newPath'));
}

export function unlink(path: unknown): void {
  paths.remove('removeFile', 'unlink', toPath(path));
}
