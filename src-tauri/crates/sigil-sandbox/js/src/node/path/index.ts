// `node:path`, from `path-browserify`. `local` is the default, and fits the paths of the capability's folders.

import browserify, { type Parts } from 'path-browserify';

import { refusals, wrongType } from '../shared/errors.ts';
import { win32 } from './win32.ts';

/** The package is older than Node's error codes. */
function checking<Result>(work: (...paths: string[]) => Result): (...paths: string[]) => Result {
  return (...paths) => {
    for (const path of paths.length > 0 || work.length === 0 ? paths : [undefined]) {
      if (typeof path !== 'string') throw wrongType('path', 'of type string', path);
    }
    return work(...paths);
  };
}

/** For a function that is often given to `map`, which passes it more than the path. */
function checkingFirst<Result>(work: (path: string) => Result): (path: string) => Result {
  const checked = checking(work);
  return (path) => checked(path);
}

const posix = {
  sep: '/',
  delimiter: ':',
  basename: (path: string, suffix?: string) => checkingFirst((it) => browserify.basename(it, suffix))(path),
  dirname: checkingFirst(browserify.dirname),
  extname: checkingFirst(browserify.extname),
  isAbsolute: checkingFirst(browserify.isAbsolute),
  normalize: checkingFirst(browserify.normalize),
  parse: checkingFirst(browserify.parse),
  join: checking(browserify.join),
  relative: checking(browserify.relative),
  resolve: checking(browserify.resolve),
  format: (parts: Partial<Parts>) =>
    browserify.format({ ...parts, ext: parts.ext?.replace(/^(?=[^.])/, '.') }),
  toNamespacedPath: (path: unknown) => path,
  ...refusals('path', 'matchesGlob', 'Use a package such as picomatch'),
};

Object.assign(posix, { posix, win32 });
Object.assign(win32, { posix, win32 });

const group = { posix, win32, local: load('node/process').process.platform === 'win32' ? win32 : posix };

export type Group = typeof group;
provide(group);
