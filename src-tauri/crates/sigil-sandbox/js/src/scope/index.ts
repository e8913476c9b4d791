// The global object as a target of events, and what it says of the runtime.

import type { Event } from '../events/event.ts';
import type { EventTarget } from '../events/target.ts';
import { brand, toText } from '../shared/webidl.ts';

declare const native: {
  /** Logs an exception that no caller will see. */
  report(error: unknown): void;
};

/** Made at the first listener, since most scripts come here only for `navigator`. */
let listeners: EventTarget | undefined;

function holder(): EventTarget {
  return (listeners ??= new (load('events').EventTarget)());
}

function dispatchEvent(event: Event): boolean {
  return load('events').dispatchFor(holder(), globalThis, event);
}

function reportError(error: unknown): void {
  const { ErrorEvent, trusted } = load('events');
  const message = `Uncaught ${String(error)}`;
  if (dispatchEvent(trusted(new ErrorEvent('error', { message, error })))) native.report(error);
}

/** Returns whether the rejection should still be logged. */
function announceRejection(promise: unknown, reason: unknown): boolean {
  if (!listeners) return true;
  const { Event, trusted } = load('events');
  return dispatchEvent(trusted(Object.assign(new Event('unhandledrejection'), { promise, reason })));
}

/** Libraries choose their code for Workers by `userAgent`, and that is the code that runs here. */
class Navigator {
  readonly languages = ['en'];
  readonly language = 'en';
  readonly platform = '';
  readonly hardwareConcurrency = 1;
  readonly userAgent = 'Cloudflare-Workers';

  sendBeacon(url: unknown): never {
    throw new TypeError(
      `navigator.sendBeacon is not supported in the local sandbox. Use ctx.waitUntil(fetch("${toText(url)}", …)).`,
    );
  }
}

const { builtIns } = load('core');
const began = builtIns.Date.now() - builtIns.performance.now();

/** As in workerd, it counts from 1970, so that it can be compared with `Date.now()`. */
class Performance {
  readonly timeOrigin = 0;

  now(): number {
    return began + builtIns.performance.now();
  }
}

brand({ Navigator, Performance });

const group = {
  addEventListener(...args: Parameters<EventTarget['addEventListener']>): void {
    holder().addEventListener(...args);
  },
  removeEventListener(...args: Parameters<EventTarget['removeEventListener']>): void {
    holder().removeEventListener(...args);
  },
  dispatchEvent,
  reportError,
  announceRejection,
  Navigator,
  navigator: new Navigator(),
  origin: 'null',
  performance: new Performance(),
};

export type Group = typeof group;
provide(group);
