// Timers belong to the call that sets them, and end with it.

import type { AbortSignal } from '../events/abort.ts';

declare const native: {
  /** The timer's id, or nothing if the call has as many as it may. */
  set(callback: () => void, milliseconds: number, repeats: boolean): number | undefined;
  /** The same, for a timer that is dropped without a word when its call ends. */
  setDeadline(callback: () => void, milliseconds: number): number | undefined;
  clear(timer: number): void;
};

function schedule(callback: unknown, delay: unknown, args: unknown[], repeats: boolean): number {
  if (typeof callback !== 'function') throw new TypeError("A timer's callback must be a function.");
  const fire = () => void Reflect.apply(callback, globalThis, args);
  return granted(native.set(fire, Number(delay), repeats));
}

function setDeadline(callback: () => void, delay: unknown): void {
  granted(native.setDeadline(callback, Number(delay)));
}

function granted(timer: number | undefined): number {
  if (timer === undefined) {
    throw new DOMException(
      'You have exceeded the number of active timeouts you may set.',
      'QuotaExceededError',
    );
  }
  return timer;
}

function setTimeout(callback: unknown, delay?: unknown, ...args: unknown[]): number {
  return schedule(callback, delay, args, false);
}

function setInterval(callback: unknown, delay?: unknown, ...args: unknown[]): number {
  return schedule(callback, delay, args, true);
}

function clearTimeout(timer?: unknown): void {
  const id = Number(timer);
  if (Number.isSafeInteger(id) && id > 0) native.clear(id);
}

const scheduler = {
  async wait(delay: unknown, options?: { signal?: AbortSignal }): Promise<void> {
    const signal = options?.signal;
    signal?.throwIfAborted();
    const { promise, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, delay);
    const unfollow = signal && load('events').follow(signal, resolve);
    await promise;
    clearTimeout(timer);
    unfollow?.();
    signal?.throwIfAborted();
  },
};

const group = { setTimeout, setInterval, clearTimeout, clearInterval: clearTimeout, scheduler, setDeadline };

export type Group = typeof group;
provide(group);
