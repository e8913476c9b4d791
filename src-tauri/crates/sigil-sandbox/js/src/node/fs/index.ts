// `node:fs` and `node:fs/promises`. Every form does its work at once, and they differ only in how they tell of it.

import * as constants from 'unenv/node/internal/fs/constants';

import { promised } from '../../shared/webidl.ts';
import { refusals, toFunction } from '../shared/errors.ts';
import { deferred, PROMISIFIED, withCallback } from '../shared/functions.ts';
import { close, discard, fstat, fsync, ftruncate, open, read, readv, write, writev } from './descriptors.ts';
import { forAppending, toOptions, toPath } from './disk.ts';
import * as files from './files.ts';
import * as folders from './folders.ts';
import { FileHandle, NO_METADATA, readArguments, writePieces } from './handle.ts';
import { Dirent, Stats } from './stats.ts';

type Work = (...args: never[]) => unknown;

const { Dir, ...onFolders } = folders;
const { exists, ...onFiles } = files;

const refused = {
  ...refusals('fs', 'chmod chown fchmod fchown futimes lchmod lchown lutimes utimes', NO_METADATA),
  ...refusals('fs', 'link readlink symlink', 'A capability cannot make or read links'),
  ...refusals('fs', 'glob', 'Use readdir with `recursive`, or a package such as fast-glob'),
  ...refusals('fs', 'statfs', 'A capability sees only its folders'),
};
const watching = refusals('fs', 'unwatchFile watch watchFile', 'Give the capability a schedule');

const byPath: Record<string, Work> = { ...onFiles, ...onFolders, ...refused };
const byDescriptor: Record<string, Work> = { open, close, fstat, fsync, fdatasync: fsync, ftruncate };

const fs: Record<string, unknown> = {};
const promises: Record<string, unknown> = {};

for (const [name, work] of Object.entries({ ...byPath, ...byDescriptor })) {
  fs[name] = withCallback(work);
  fs[`${name}Sync`] = work;
}
for (const [name, work] of Object.entries(byPath)) {
  promises[name] = (...args: never[]) => promised(() => work(...args));
}

// These tell their callbacks two things, which `promisify` gives by name.
for (const [name, work, count, memory] of [
  ['read', read, 'bytesRead', 'buffer'],
  ['readv', readv, 'bytesRead', 'buffers'],
  ['write', write, 'bytesWritten', 'buffer'],
  ['writev', writev, 'bytesWritten', 'buffers'],
] as const) {
  const transfer = (fd: unknown, ...args: unknown[]) => {
    const [buffer, ...rest] = name === 'read' ? readArguments(args) : args;
    return { [count]: work(fd, buffer as never, ...(rest as [])), [memory]: buffer };
  };
  fs[name] = Object.assign(withCallback(transfer, Object.values), {
    [PROMISIFIED]: (fd: unknown, ...args: unknown[]) => promised(() => transfer(fd, ...args)),
  });
  fs[`${name}Sync`] = work;
}

Object.assign(fs.realpath as object, { native: fs.realpath });
Object.assign(files.realpath, { native: files.realpath });

Object.assign(promises, watching, {
  constants: { ...constants },
  open: (...args: Parameters<typeof open>) => promised(() => new FileHandle(open(...args))),
  writeFile: writePieces,
  appendFile: (file: unknown, data: unknown, options?: unknown) =>
    writePieces(file, data, forAppending(options)),
});

function existsLater(path: unknown, callback: unknown): void {
  load('node/process').nextTick(toFunction(callback), exists(path));
}

function throwIfAny(error: unknown): void {
  if (error instanceof Error) throw error;
}

const { F_OK, R_OK, W_OK, X_OK } = constants;

Object.assign(
  fs,
  watching,
  { F_OK, R_OK, W_OK, X_OK, Dir, Dirent, Stats, promises },
  {
    constants: promises.constants,
    close: (fd: unknown, callback: unknown = throwIfAny) => withCallback(close)(fd, callback),
    exists: Object.assign(existsLater, { [PROMISIFIED]: (path: unknown) => Promise.resolve(exists(path)) }),
    existsSync: exists,
    openAsBlob: (path: unknown, options?: unknown) =>
      promised(() => new (load('blobs').Blob)([files.readFile(path)], options)),
    ReadStream: deferred(() => load('node/fileStreams').ReadStream),
    WriteStream: deferred(() => load('node/fileStreams').WriteStream),
    createReadStream: (path: unknown, options?: unknown) =>
      new (load('node/fileStreams').ReadStream)(path, options),
    createWriteStream: (path: unknown, options?: unknown) =>
      new (load('node/fileStreams').WriteStream)(path, options),
  },
);

const group = { fs, promises, close, discard, fsync, open, read, toOptions, toPath, write };

export type Group = typeof group;
provide(group);
