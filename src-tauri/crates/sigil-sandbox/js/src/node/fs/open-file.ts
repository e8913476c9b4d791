// A file that a script has open, through however many descriptors. The parent keeps nothing open, and
// replaces a file whole or not at all, so what is written to one is gathered here until it is saved.

import * as disk from './disk.ts';

declare const native: {
  home: string;
  maxWrite: number;
};

export const NOTHING = new Uint8Array();

/** By their full paths. */
const files = new Map<string, OpenFile>();

function fullPath(path: string): string {
  const { resolve, sep } = load('node/path').local;
  const expanded = path.replaceAll(sep, '/').replace(/^~(?=\/|$)/, () => native.home);
  return resolve(expanded).replaceAll(sep, '/');
}

export function openAt(path: string): OpenFile | undefined {
  return files.size > 0 ? files.get(fullPath(path)) : undefined;
}

/** Those at a path or below it, each with the rest of its own path. */
export function openWithin(path: string): [OpenFile, string][] {
  const top = files.size > 0 ? fullPath(path) : '';
  const within = [...files].filter(([full]) => `${full}/`.startsWith(`${top}/`));
  return within.map(([full, file]) => [file, full.slice(top.length)]);
}

export class OpenFile {
  /** It has content that the file on disk does not. */
  isUnsaved = false;
  /** It has been removed, or another file has taken its name. */
  isGone = false;
  #descriptors = 0;
  /** The first `#size` bytes are the file's. */
  #content: Uint8Array | undefined;
  #size = 0;

  private constructor(public path: string) {
    files.set(fullPath(path), this);
  }

  static acquire(path: string): OpenFile {
    const file = openAt(path) ?? new OpenFile(path);
    file.#descriptors++;
    return file;
  }

  release(): void {
    if (--this.#descriptors === 0 && !this.isGone) files.delete(fullPath(this.path));
  }

  /** Nothing unless it is in memory. */
  content(): Uint8Array | undefined {
    return this.#content?.subarray(0, this.#size);
  }

  write(bytes: Uint8Array, offset: number): void {
    this.#change((size) => Math.max(size, offset + bytes.length)).set(bytes, offset);
  }

  truncate(length: number): void {
    if (length === 0) this.#content = NOTHING;
    this.#change(() => length).fill(0, length);
  }

  facts(): disk.Facts {
    if (!this.isUnsaved && !this.isGone) return disk.act('stat', 'fstat', this.path);
    const now = Date.now();
    const times = { accessed: now, modified: now, created: now };
    return { kind: 'file', size: this.#size, inode: 0, isReadOnly: false, ...times };
  }

  save(): void {
    if (this.isUnsaved) disk.write(this.path, this.content() ?? NOTHING, 'replace');
    this.isUnsaved = false;
  }

  /** From now on its content is what the disk has. */
  revert(): void {
    if (!this.isGone) this.#content = undefined;
    this.isUnsaved = false;
  }

  /** So that it can still be read once it is gone. */
  keep(): void {
    const facts = this.#content ? undefined : disk.find('stat', 'stat', this.path);
    if (facts?.kind === 'file' && facts.size <= native.maxWrite) this.#load();
  }

  /** To nowhere, if it is gone. */
  move(path?: string): void {
    files.delete(fullPath(this.path));
    this.isGone = path === undefined;
    if (path !== undefined) files.set(fullPath((this.path = path)), this);
  }

  #load(): Uint8Array {
    if (this.isGone) throw stale(this.path);
    this.#content = disk.readWhole(this.path);
    this.#size = this.#content.length;
    return this.#content;
  }

  #change(sizeFor: (size: number) => number): Uint8Array {
    let content = this.#content ?? this.#load();
    const size = sizeFor(this.#size);
    if (size > native.maxWrite) {
      throw disk.fileError('EFBIG', `a write takes at most ${native.maxWrite >> 20} MB`, 'write', this.path);
    }
    if (size > content.length) {
      const larger = new Uint8Array(Math.min(Math.max(size, 2 * content.length), native.maxWrite));
      larger.set(content);
      content = this.#content = larger;
    }
    this.#size = size;
    this.isUnsaved = !this.isGone;
    return content;
  }
}

export function stale(path: string): Error {
  return disk.fileError('ESTALE', 'the file was replaced while it was being read', 'read', path);
}
