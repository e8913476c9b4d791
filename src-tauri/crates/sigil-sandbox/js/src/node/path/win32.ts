// `path.win32`: a drive or a share, and then a POSIX path with its slashes turned round.

import posix, { type Parts } from 'path-browserify';

import { refusals } from '../shared/errors.ts';

const DEVICE = /^(?:[a-z]:|[\\/]{2}[^\\/]+[\\/]+[^\\/]+)/i;

const forwards = (path: string) => path.replaceAll('\\', '/');
const backwards = (path: string) => path.replaceAll('/', '\\');

function split(path: string): [device: string, rest: string] {
  const device = DEVICE.exec(path)?.[0] ?? '';
  return [device, forwards(path.slice(device.length))];
}

function isAbsolute(path: string): boolean {
  return /^([a-z]:)?[\\/]/i.test(path);
}

function normalize(path: string): string {
  const [device, rest] = split(path);
  return backwards(device + posix.normalize(device.length > 2 ? `/${rest}` : rest));
}

function parse(path: string): Parts {
  const [device, rest] = split(path);
  const { root, dir, ...names } = posix.parse(rest);
  const own = (part: string) => path.slice(0, device.length + part.length);
  return { root: own(root), dir: own(dir), ...names };
}

function format({ root = '', dir = root, name = '', ext = '', base = name + ext }: Partial<Parts>): string {
  return dir === root || dir === '' ? root + base : `${dir}\\${base}`;
}

export const win32 = {
  sep: '\\',
  delimiter: ';',
  basename: (path: string, suffix?: string) => posix.basename(split(path)[1], suffix),
  dirname: (path: string) => parse(path).dir || '.',
  extname: (path: string) => posix.extname(split(path)[1]),
  join: (...paths: string[]) => normalize(paths.filter((path) => path !== '').join('\\')),
  format,
  isAbsolute,
  normalize,
  parse,
  ...refusals('path.win32', 'relative resolve toNamespacedPath', 'There is no current drive'),
};
