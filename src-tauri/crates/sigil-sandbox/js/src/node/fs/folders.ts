// Listing, making, copying and removing folders.

import { promised } from '../../shared/webidl.ts';
import { coded, unsupported } from '../shared/errors.ts';
import { withCallback } from '../shared/functions.ts';
import * as disk from './disk.ts';
import { toOptions, toPath } from './disk.ts';
import * as paths from './paths.ts';
import { Dirent } from './stats.ts';

function join(folder: string, name: string): string {
  return load('node/path').local.join(folder, name);
}

/** Each with its path from `root`. Links are listed, and not followed. */
function entriesOf(root: string, isRecursive: unknown, syscall: string): [string, Dirent][] {
  const found: [string, Dirent][] = [];
  const folders = [''];
  for (const folder of folders) {
    const parent = folder ? join(root, folder) : root;
    const { entries } = disk.act('list', syscall, parent);
    for (const [name, kind] of entries.sort(([one], [other]) => (one < other ? -1 : 1))) {
      const path = folder ? join(folder, name) : name;
      found.push([path, new Dirent(name, kind, parent)]);
      if (isRecursive && kind === 'folder') folders.push(path);
    }
  }
  return found;
}

export function readdir(path: unknown, options?: unknown): unknown[] {
  const { encoding, recursive, withFileTypes } = toOptions(options);
  return entriesOf(toPath(path), recursive, 'scandir').map(([name, entry]) =>
    withFileTypes ? entry : encoding === 'buffer' ? load('node/buffer').Buffer.from(name) : name,
  );
}

export class Dir {
  #unread: Dirent[] | undefined;

  constructor(
    readonly path: string,
    entries: Dirent[],
  ) {
    this.#unread = entries.toReversed();
  }

  readSync(): Dirent | null {
    if (!this.#unread) throw coded('ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#unread.pop() ?? null;
  }

  closeSync(): void {
    this.readSync();
    this.#unread = undefined;
  }

  read(callback?: unknown): unknown {
    return later(() => this.readSync(), callback);
  }

  close(callback?: unknown): unknown {
    return later(this.closeSync.bind(this), callback);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator {
    try {
      for (let entry; (entry = await this.read());) yield entry;
    } finally {
      this.#unread = undefined;
    }
  }
}

export function opendir(path: unknown, options?: unknown): Dir {
  const entries = entriesOf(toPath(path), toOptions(options).recursive, 'opendir');
  return new Dir(
    toPath(path),
    entries.map(([, entry]) => entry),
  );
}

function later(work: () => unknown, callback: unknown): unknown {
  return callback === undefined ? promised(work) : withCallback(work)(callback);
}

export function mkdir(path: unknown, options?: unknown): string | undefined {
  const { mode = options, recursive } = toOptions(options);
  const first = recursive ? disk.act('makeFolders', 'mkdir', toPath(path)).path : undefined;
  if (!recursive) disk.act('makeFolder', 'mkdir', toPath(path));
  if ((first !== undefined || !recursive) && paths.isPrivate(mode))
    disk.act('makePrivate', 'mkdir', toPath(path));
  return first;
}

export function mkdtemp(prefix: unknown): string {
  const path = toPath(prefix, 'prefix') + load('crypto').crypto.randomUUID().slice(0, 6);
  mkdir(path, 0o700);
  return path;
}

export function rmdir(path: unknown, options?: unknown): void {
  const isTree =
    toOptions(options).recursive && disk.act('statLink', 'lstat', toPath(path)).kind === 'folder';
  paths.remove(isTree ? 'removeTree' : 'removeFolder', 'rmdir', toPath(path));
}

export function rm(target: unknown, options?: unknown): void {
  const path = toPath(target);
  const { force, recursive } = toOptions(options);
  const facts = (force ? paths.find : paths.stat)('statLink', 'lstat', path);
  if (facts?.kind === 'folder' && !recursive) throw coded('ERR_FS_EISDIR', `Path is a directory: ${path}`);
  if (facts) paths.remove(recursive ? 'removeTree' : 'removeFile', 'rm', path);
}

export function cp(source: unknown, destination: unknown, options?: unknown): void {
  const {
    dereference,
    errorOnExist,
    filter,
    force = true,
    preserveTimestamps,
    recursive,
  } = toOptions(options);
  if (preserveTimestamps)
    throw unsupported('`preserveTimestamps` for fs.cp', "A capability cannot set a file's times");
  const copy = (from: string, to: string) => {
    const isWanted: unknown =
      typeof filter === 'function' ? Reflect.apply(filter, undefined, [from, to]) : true;
    if (isWanted instanceof Promise) throw unsupported('An async filter for fs.cp', 'Make it synchronous');
    if (!isWanted) return;
    const { kind } = disk.act(dereference ? 'stat' : 'statLink', 'lstat', from);
    if (kind === 'link') throw unsupported(`Copying the link ${from}`, 'Pass `dereference: true`');
    if (kind === 'folder') {
      if (!recursive) throw coded('ERR_FS_EISDIR', `${from} is a directory, and \`recursive\` is not set`);
      const { entries } = disk.act('list', 'opendir', from);
      disk.act('makeFolders', 'mkdir', to);
      for (const [name] of entries) copy(join(from, name), join(to, name));
    } else if (force || !disk.find('statLink', 'lstat', to)) paths.copy(from, to, 'replace');
    else if (errorOnExist) throw coded('ERR_FS_CP_EEXIST', `${to} already exists`);
  };

  const [from, to] = [toPath(source, 'src'), toPath(destination, 'dest')];
  const { dirname, resolve, sep } = load('node/path').local;
  if ((resolve(to) + sep).startsWith(resolve(from) + sep)) {
    throw coded('ERR_FS_CP_EINVAL', `Cannot copy ${from} to itself or into itself`);
  }
  const isFile = disk.act('stat', 'lstat', from).kind !== 'folder';
  if (isFile && !disk.find('stat', 'stat', dirname(to))) disk.act('makeFolders', 'mkdir', dirname(to));
  copy(from, to);
}
