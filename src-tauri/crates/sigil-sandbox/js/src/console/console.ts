// `console`, whose output goes to the log of the call that is running. The guard of
// `sigil-workers` bundles it too, with a `native` of its own, so a log reads the same on every backend.

import { toText } from '../shared/webidl.ts';
import { inspect } from './inspect.ts';

type Level = 'debug' | 'info' | 'warn' | 'error';

declare const native: {
  log(level: Level, message: string): void;
};

const PLACEHOLDER = /%[sdifoOjc%]/g;

function format(args: unknown[]): string {
  const [first, ...rest] = args;
  if (typeof first !== 'string' || rest.length === 0) return args.map(show).join(' ');
  const filled = first.replace(PLACEHOLDER, (placeholder) => {
    if (placeholder === '%%') return '%';
    return rest.length > 0 ? fill(placeholder, rest.shift()) : placeholder;
  });
  return [filled, ...rest.map(show)].join(' ');
}

function show(value: unknown): string {
  return typeof value === 'string' ? value : inspect(value);
}

function fill(placeholder: string, value: unknown): string {
  switch (placeholder) {
    case '%s':
      return show(value);
    case '%d':
    case '%f':
      return inspect(typeof value === 'bigint' ? value : Number(show(value)));
    case '%i':
      return inspect(parseInt(show(value), 10));
    case '%c':
      return '';
    default:
      return inspect(value);
  }
}

function writer(level: Level): (...args: unknown[]) => void {
  return (...args) => {
    native.log(level, format(args));
  };
}

const info = writer('info');
const error = writer('error');
const counts = new Map<string, number>();
const stopwatches = new Map<string, number>();

function timeLog(label: unknown = 'default', ...args: unknown[]): void {
  const began = stopwatches.get(toText(label));
  if (began !== undefined) info('%s: %dms', label, Date.now() - began, ...args);
}

function group(...args: unknown[]): void {
  if (args.length > 0) info(...args);
}

export const console = {
  debug: writer('debug'),
  log: info,
  info,
  warn: writer('warn'),
  error,
  dir: (value: unknown) => {
    info(inspect(value));
  },
  table: (value: unknown) => {
    info(value);
  },
  trace: (...args: unknown[]) => {
    info(Object.assign(new Error(format(args)), { name: 'Trace' }));
  },
  assert: (condition: unknown, ...args: unknown[]) => {
    if (!condition) error(args.length > 0 ? `Assertion failed: ${format(args)}` : 'Assertion failed');
  },
  count: (label: unknown = 'default') => {
    const count = (counts.get(toText(label)) ?? 0) + 1;
    counts.set(toText(label), count);
    info('%s: %d', label, count);
  },
  countReset: (label: unknown = 'default') => void counts.delete(toText(label)),
  time: (label: unknown = 'default') => void stopwatches.set(toText(label), Date.now()),
  timeLog,
  timeEnd: (label: unknown = 'default') => {
    timeLog(label);
    stopwatches.delete(toText(label));
  },
  // A log is a list of entries from calls that overlap, so it has no indentation and no screen.
  group,
  groupCollapsed: group,
  groupEnd: () => undefined,
  clear: () => undefined,
  dirxml: info,
  // These speak to a debugger, which is never attached.
  profile: () => undefined,
  profileEnd: () => undefined,
  timeStamp: () => undefined,
  [Symbol.toStringTag]: 'console',
};
