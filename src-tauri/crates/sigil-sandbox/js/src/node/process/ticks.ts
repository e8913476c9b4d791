// `process.nextTick`. The engine runs the queue, since only it knows when no promise job is left.

import { type AnyFunction, toFunction } from '../shared/errors.ts';

declare const native: {
  requestTicks(run: () => void): void;
};

interface Tick {
  callback: AnyFunction;
  args: unknown[];
  next?: Tick;
}

let first: Tick | undefined;
let last: Tick | undefined;

function run(): void {
  try {
    while (first) {
      const { callback, args } = first;
      first = first.next;
      if (!first) last = undefined;
      callback(...args);
    }
  } finally {
    if (first) native.requestTicks(run);
  }
}

export function nextTick(callback: unknown, ...args: unknown[]): void {
  const tick = { callback: toFunction(callback), args };
  if (last) last.next = tick;
  else {
    first = tick;
    native.requestTicks(run);
  }
  last = tick;
}
