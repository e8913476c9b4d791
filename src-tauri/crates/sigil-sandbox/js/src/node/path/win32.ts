// `path.win32`: a drive or a share, and then a POSIX path with its slashes turned round.

import posix, { type Parts } from 'path-browserify';

const DEVICE = /^(?:[a-z]:|[\\/]{2}[^\\/]+[\\/]+[^\\/]+)/i;

const forwards = (path: string) => path.replaceAll('\\', '/');
const backwards = (path: string) => path.replaceAll('/', '\\');
const isSame = (one?: string, other?: string) => one?.toLowerCase() === other?.toLowerCase();

const { process } = load('node/process');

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

/** A path on another drive than those before it starts from that drive's top. */
function resolve(...paths: string[]): string {
  let [drive, full] = split(process.cwd());
  for (const [device, rest] of paths.map(split)) {
    if (device !== '' && !isSame(device, drive)) [drive, full] = [device, '/'];
    full = posix.resolve('/', full, rest);
  }
  return backwards(drive + posix.resolve('/', full));
}

function relative(start: string, end: string): string {
  const steps = (path: string) => {
    const [device, rest] = split(resolve(path));
    return [device, ...rest.split('/').filter((step) => step !== '')];
  };
  const [from, to] = [steps(start), steps(end)];
  let shared = 0;
  while (shared < from.length && isSame(from[shared], to[shared])) shared++;
  return shared === 0 ? resolve(end) : [...from.slice(shared).fill('..'), ...to.slice(shared)].join('\\');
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
  relative,
  resolve,
  toNamespacedPath: (path: unknown) => path,
};
