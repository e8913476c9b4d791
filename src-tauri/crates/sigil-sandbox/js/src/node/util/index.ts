// `node:util`, and `node:console`.

import { errno } from 'unenv/node/internal/os/constants';

import type { AbortSignal } from '../../events/abort.ts';
import { refusals } from '../shared/errors.ts';
import { deferred } from '../shared/functions.ts';
import { Console } from './console.ts';
import { isDeepEqual } from './equality.ts';
import { callbackify, deprecate, inherits, promisify } from './functions.ts';
import { types } from './types.ts';

const CUSTOM = Symbol.for('nodejs.util.inspect.custom');

// Packages read `inspect.custom` as they load, which must not load all of `inspect`.
const inspect = new Proxy(
  deferred(() => load('node/inspect').inspect),
  { get: (target, key) => (key === 'custom' ? CUSTOM : (Reflect.get(target, key) as unknown)) },
);

/** `NODE_DEBUG` is never set. */
function debuglog(): object {
  return Object.assign(() => undefined, { enabled: false });
}

function typeIs(type: string): (value: unknown) => boolean {
  return (value) => typeof value === type;
}

/** Deprecated, and still called by packages. */
const legacy = {
  _extend: Object.assign,
  isArray: Array.isArray,
  isBoolean: typeIs('boolean'),
  isBuffer: (value: unknown) => load('node/buffer').Buffer.isBuffer(value),
  isDate: (value: unknown) => value instanceof Date,
  isError: (value: unknown) => value instanceof Error,
  isFunction: typeIs('function'),
  isNull: (value: unknown) => value === null,
  isNullOrUndefined: (value: unknown) => value === null || value === undefined,
  isNumber: typeIs('number'),
  isObject: (value: unknown) => typeof value === 'object' && value !== null,
  isPrimitive: (value: unknown) => Object(value) !== value,
  isRegExp: (value: unknown) => value instanceof RegExp,
  isString: typeIs('string'),
  isSymbol: typeIs('symbol'),
  isUndefined: typeIs('undefined'),
};

const { TextDecoder, TextEncoder } = load('encoding');

const util = {
  ...legacy,
  TextDecoder,
  TextEncoder,
  aborted: async (signal: AbortSignal) => {
    if (!signal.aborted) await new Promise((resolve) => load('events').follow(signal, resolve));
  },
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  format: (...args: unknown[]) => load('node/inspect').format(...args),
  formatWithOptions: (options: object, ...args: unknown[]) =>
    load('node/inspect').formatWithOptions(options, ...args),
  getSystemErrorName: (number: number) =>
    Object.entries(errno).find(([, value]) => value === -number)?.[0] ?? `Unknown system error ${number}`,
  inherits,
  inspect,
  isDeepStrictEqual: (left: unknown, right: unknown) => isDeepEqual(left, right, true),
  parseArgs: (config?: object) => load('node/inspect').parseArgs(config),
  promisify,
  stripVTControlCharacters: (text: string) => load('node/inspect').stripVTControlCharacters(text),
  // As in Node when the output is no terminal.
  styleText: (_: unknown, text: string) => text,
  toUSVString: (text: unknown) => String(text).toWellFormed(),
  types,
  ...refusals('util', 'MIMEParams MIMEType', 'Import a package such as content-type'),
  ...refusals('util', 'parseEnv', 'Import the package dotenv'),
};

const consoleModule = () => Object.assign(load('console').console, { Console });

const group = { consoleModule, isDeepEqual, util };

export type Group = typeof group;
provide(group);
