// `fs.Stats` and `fs.Dirent`.

import { S_IFDIR, S_IFLNK, S_IFREG } from 'unenv/node/internal/fs/constants';

import type { Facts, Kind } from './disk.ts';

const MODES = { file: S_IFREG | 0o644, folder: S_IFDIR | 0o755, link: S_IFLNK | 0o777, other: 0o644 };

class Entry {
  readonly #kind: Kind;

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  isFile(): boolean {
    return this.#kind === 'file';
  }

  isDirectory(): boolean {
    return this.#kind === 'folder';
  }

  isSymbolicLink(): boolean {
    return this.#kind === 'link';
  }
}

// The parent does not tell the other kinds apart.
for (const name of ['isBlockDevice', 'isCharacterDevice', 'isFIFO', 'isSocket']) {
  Object.defineProperty(Entry.prototype, name, { value: () => false, writable: true, configurable: true });
}

export class Stats extends Entry {
  constructor({ kind, size, inode, isReadOnly, accessed, modified, created }: Facts, asBigInt?: unknown) {
    super(kind);
    const mode = isReadOnly ? MODES[kind] & ~0o222 : MODES[kind];
    const numbers = { dev: 0, ino: inode, mode, nlink: 1, uid: 0, gid: 0, rdev: 0, size, blksize: 4096 };
    const set = (name: string, value: number) => {
      Reflect.set(this, name, asBigInt ? BigInt(Math.trunc(value)) : value);
    };
    for (const [name, value] of Object.entries(numbers)) set(name, value);
    set('blocks', Math.ceil(size / 512));
    const times = { atime: accessed, mtime: modified, ctime: modified, birthtime: created };
    for (const [name, time] of Object.entries(times)) {
      set(`${name}Ms`, time);
      Reflect.set(this, name, new Date(Math.round(time)));
    }
  }
}

export class Dirent extends Entry {
  readonly path: string;

  constructor(
    readonly name: string,
    kind: Kind,
    readonly parentPath: string,
  ) {
    super(kind);
    this.path = parentPath;
  }
}
