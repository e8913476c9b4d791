// `node:timers`, whose functions are also the globals of a program that has Node's APIs.

import type { AbortSignal } from '../../events/abort.ts';
import { aborted, toFunction } from '../shared/errors.ts';
import { PROMISIFIED } from '../shared/functions.ts';
import { clear, Timeout } from './timeout.ts';

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

const MAX_DELAY = 2 ** 31 - 1;

function start(callback: unknown, delay: number, args: unknown[], repeats: boolean): Timeout {
  const work = toFunction(callback);
  function fire(this: Timeout) {
    work.apply(this, args);
  }
  return new Timeout(fire, delay, repeats);
}

/** At least a millisecond, which puts every timeout after the immediates that were set with it. */
function toDelay(value: unknown): number {
  const delay = Number(value);
  return delay >= 1 && delay <= MAX_DELAY ? delay : 1;
}

const globals = {
  setTimeout: (callback: unknown, delay?: unknown, ...args: unknown[]) =>
    start(callback, toDelay(delay), args, false),
  setInterval: (callback: unknown, delay?: unknown, ...args: unknown[]) =>
    start(callback, toDelay(delay), args, true),
  setImmediate: (callback: unknown, ...args: unknown[]) => start(callback, 0, args, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

async function wait(delay: number, value: unknown, { signal, ref = true }: Options = {}): Promise<unknown> {
  if (!signal?.aborted) {
    const { promise, resolve } = Promise.withResolvers();
    const timer = start(resolve, delay, [], false);
    if (!ref) timer.unref();
    const unfollow = signal && load('events').follow(signal, resolve);
    await promise;
    timer.close();
    unfollow?.();
  }
  if (signal?.aborted) throw aborted(signal.reason);
  return value;
}

const promises = {
  setTimeout: (delay: unknown, value?: unknown, options?: Options) => wait(toDelay(delay), value, options),
  setImmediate: (value?: unknown, options?: Options) => wait(0, value, options),
  async *setInterval(delay: unknown, value?: unknown, options?: Options) {
    for (;;) yield await wait(toDelay(delay), value, options);
  },
  scheduler: {
    wait: (delay: unknown, options?: Options) => wait(toDelay(delay), undefined, options),
    yield: () => wait(0, undefined),
  },
};

Object.defineProperty(globals.setTimeout, PROMISIFIED, { value: promises.setTimeout });
Object.defineProperty(globals.setImmediate, PROMISIFIED, { value: promises.setImmediate });

const group = { ...globals, timers: { ...globals, promises } };

export type Group = typeof group;
provide(group);
