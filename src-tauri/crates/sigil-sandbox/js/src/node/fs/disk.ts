// Requests to the parent, which checks every path, and Node's errors for the ones that fail.

import { errno } from 'unenv/node/internal/os/constants';

import { coded, wrongType, wrongValue } from '../shared/errors.ts';

export type Kind = 'file' | 'folder' | 'link' | 'other';
export type WriteMode = 'replace' | 'append' | 'create';

/** Times are in milliseconds since the epoch. */
export interface Facts {
  kind: Kind;
  size: number;
  inode: number;
  isReadOnly: boolean;
  accessed: number;
  modified: number;
  created: number;
}

interface Replies {
  stat: Facts;
  statLink: Facts;
  mayRead: object;
  mayWrite: object;
  list: { entries: [name: string, kind: Kind][] };
  makeFolder: object;
  makeFolders: { path?: string };
  makePrivate: object;
  removeFile: object;
  removeFolder: object;
  removeTree: object;
  realPath: { path: string };
}

type Answer<Reply = object> = Reply | { code: string; reason: string };

declare const native: {
  currentCall(): number;
  act<Action extends keyof Replies>(path: string, action: Action): Answer<Replies[Action]>;
  /** It gives a few megabytes at most. */
  read(path: string, offset: number, length: number): Answer<Facts & { data: Uint8Array }>;
  write(path: string, data: Uint8Array, mode: WriteMode): Answer;
  copy(path: string, to: string, mode: WriteMode): Answer;
  rename(path: string, to: string): Answer;
};

const START = 0;
const NO_DATA_FILES = 'a package is deployed without its data files, so use one that needs none';

export function fileError(
  code: string,
  reason: string,
  syscall: string,
  path?: string,
  dest?: string,
): Error {
  const places = [path, dest].filter((place) => place !== undefined).map((place) => ` '${place}'`);
  const error = new Error(`${code}: ${reason}, ${syscall}${places.join(' ->')}`);
  const number = (errno as Record<string, number | undefined>)[code] ?? errno.EIO;
  return Object.assign(
    error,
    { errno: -number, code, syscall },
    path !== undefined && { path },
    dest && { dest },
  );
}

/** A package that opens a file as it loads, or beside itself, is looking for one that it came with. */
function isPackagesOwn(path: string): boolean {
  const isInBundle = String(new Error().stack).includes('(./packages.js:');
  return isInBundle && (native.currentCall() === START || path.startsWith('/bundle/'));
}

function expect<Reply extends object>(answer: Answer<Reply>, syscall: string, path: string, dest?: string) {
  if (!('code' in answer)) return answer;
  const reason = answer.code === 'EACCES' && isPackagesOwn(path) ? NO_DATA_FILES : answer.reason;
  throw fileError(answer.code, reason, syscall, path, dest);
}

export function act<Action extends keyof Replies>(action: Action, syscall: string, path: string) {
  return expect<Replies[Action]>(native.act(path, action), syscall, path);
}

/** Nothing, if there is nothing at the path. */
export function find(action: 'stat' | 'statLink', syscall: string, path: string): Facts | undefined {
  const answer = native.act(path, action);
  return 'code' in answer && answer.code === 'ENOENT' ? undefined : expect(answer, syscall, path);
}

export function read(path: string, offset: number, length: number): Facts & { data: Uint8Array } {
  return expect(native.read(path, offset, length), 'open', path);
}

export function write(path: string, data: Uint8Array, mode: WriteMode): void {
  expect(native.write(path, data, mode), 'open', path);
}

export function copy(path: string, to: string, mode: WriteMode): void {
  expect(native.copy(path, to, mode), 'copyfile', path, to);
}

export function rename(path: string, to: string): void {
  expect(native.rename(path, to), 'rename', path, to);
}

const MAX_LENGTH = 2 ** 31 - 1;
const MAX_ATTEMPTS = 3;

/** All of one version of a file. What is appended to it meanwhile is left out. */
export function readWhole(path: string): Uint8Array {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const first = read(path, 0, MAX_LENGTH);
    if (first.data.length >= first.size) return first.data;
    if (first.size > MAX_LENGTH) throw coded('ERR_FS_FILE_TOO_LARGE', `${path} is over 2 GiB`, RangeError);
    const whole = new Uint8Array(first.size);
    let offset = 0;
    let part = first;
    while (part.data.length > 0 && isSameFile(first, part)) {
      whole.set(part.data, offset);
      offset += part.data.length;
      if (offset === whole.length) return whole;
      part = read(path, offset, whole.length - offset);
    }
  }
  throw fileError('EBUSY', 'the file keeps changing', 'read', path);
}

/** A file that has only grown counts as the same. */
export function isSameFile(before: Facts, now: Facts): boolean {
  return now.created === before.created && (now.modified === before.modified || now.size > before.size);
}

export function toPath(value: unknown, name = 'path'): string {
  let path = value;
  if (path instanceof Uint8Array) path = load('node/buffer').present(path, 'utf8');
  else if (typeof path === 'object' && path && 'href' in path) path = load('node/url').fileURLToPath(path);
  if (typeof path !== 'string')
    throw wrongType(name, 'of type string or an instance of Buffer or URL', value);
  if (path.includes('\0')) throw wrongValue(name, 'must be without null bytes');
  return path;
}

/** Node takes the name of an encoding in place of most options. */
export function toOptions(value: unknown): Record<string, unknown> {
  if (typeof value === 'string') return { encoding: value };
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
}

export function forAppending(options: unknown): Record<string, unknown> {
  return { ...toOptions(options), flag: toOptions(options).flag ?? 'a' };
}
