// What a script does to a file by its path, kept in step with the descriptors that it has of that file.

import * as disk from './disk.ts';
import { NOTHING, openAt, openWithin } from './open-file.ts';

type Stat = 'stat' | 'statLink';

function unsavedAt(path: string) {
  const file = openAt(path);
  return file?.isUnsaved ? file : undefined;
}

export function stat(action: Stat, syscall: string, path: string): disk.Facts {
  return unsavedAt(path)?.facts() ?? disk.act(action, syscall, path);
}

/** Nothing, if there is nothing at the path. */
export function find(action: Stat, syscall: string, path: string): disk.Facts | undefined {
  return unsavedAt(path)?.facts() ?? disk.find(action, syscall, path);
}

export function access(action: 'mayRead' | 'mayWrite', syscall: string, path: string): void {
  if (!unsavedAt(path)) disk.act(action, syscall, path);
}

export function read(path: string): Uint8Array {
  return unsavedAt(path)?.content()?.slice() ?? disk.readWhole(path);
}

/** Whether these permissions keep other users out. No others are set. */
export function isPrivate(permissions: unknown): boolean {
  const bits = typeof permissions === 'string' ? parseInt(permissions, 8) : permissions;
  return typeof bits === 'number' && (bits & 0o004) === 0;
}

/** `permissions` are for a file that is new. */
export function write(path: string, data: Uint8Array, mode: disk.WriteMode, permissions?: unknown): void {
  if (isPrivate(permissions) && !find('stat', 'open', path)) {
    disk.write(path, NOTHING, 'create');
    disk.act('makePrivate', 'open', path);
    mode = 'append';
  }
  overwrite(path, mode, () => {
    disk.write(path, data, mode);
  });
}

export function copy(from: string, to: string, mode: disk.WriteMode): void {
  openAt(from)?.save();
  overwrite(to, mode, () => {
    disk.copy(from, to, mode);
  });
}

function overwrite(path: string, mode: disk.WriteMode, work: () => void): void {
  const file = openAt(path);
  if (mode !== 'replace') file?.save();
  work();
  file?.revert();
}

export function rename(from: string, to: string): void {
  const moved = openWithin(from);
  const replaced = openWithin(to).filter(([file]) => moved.every(([other]) => other !== file));
  for (const [file] of [...moved, ...replaced]) file.save();
  for (const [file] of replaced) file.keep();
  disk.rename(from, to);
  for (const [file] of replaced) file.move();
  for (const [file, rest] of moved) file.move(to + rest);
}

export function remove(
  action: 'removeFile' | 'removeFolder' | 'removeTree',
  syscall: string,
  path: string,
): void {
  const removed = openWithin(path);
  for (const [file] of removed) {
    file.save();
    file.keep();
  }
  disk.act(action, syscall, path);
  for (const [file] of removed) file.move();
}
