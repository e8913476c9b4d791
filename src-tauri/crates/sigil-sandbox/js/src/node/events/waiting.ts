// Events as promises, from an `EventEmitter` or an `EventTarget`.

import type EventEmitter from 'events';

import type { AbortSignal } from '../../events/abort.ts';
import type { EventTarget } from '../../events/target.ts';
import { aborted } from '../shared/errors.ts';

type Source = EventEmitter | EventTarget;
type Name = string | symbol;

interface Options {
  signal?: AbortSignal;
  /** The events that end the iteration. */
  close?: Name[];
}

/** Returns what stops the listening. */
export function listen(source: Source, name: Name, listener: (...args: unknown[]) => void): () => void {
  if ('on' in source) {
    source.on(name, listener);
    return () => void source.removeListener(name, listener);
  }
  source.addEventListener(name, listener);
  return () => {
    source.removeEventListener(name, listener);
  };
}

function watch(
  source: Source,
  name: Name,
  { signal, close = [] }: Options,
  on: { event: (args: unknown[]) => void; failure: (error: unknown) => void; close?: () => void },
): () => void {
  if (signal?.aborted) throw aborted(signal.reason);
  const stops = [
    listen(source, name, (...args) => {
      on.event(args);
    }),
    ...close.map((event) => listen(source, event, () => on.close?.())),
  ];
  if (name !== 'error' && 'on' in source) stops.push(listen(source, 'error', on.failure));
  if (signal) {
    stops.push(
      listen(signal, 'abort', () => {
        on.failure(aborted(signal.reason));
      }),
    );
  }
  return () => {
    for (const stop of stops) stop();
  };
}

export function once(source: Source, name: Name, options: Options = {}): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const settling =
      <Value>(settle: (value: Value) => void) =>
      (value: Value) => {
        stop();
        settle(value);
      };
    const stop = watch(source, name, options, { event: settling(resolve), failure: settling(reject) });
  });
}

export function on(source: Source, name: Name, options: Options = {}): AsyncIterableIterator<unknown[]> {
  let unread: unknown[][] = [];
  let end: { error?: unknown } | undefined;
  let wake: ((value?: unknown) => void) | undefined;
  const finish = (how: { error?: unknown } = {}) => {
    end ??= how;
    stop();
    wake?.();
  };
  // Listening begins now, where a generator's body would wait for the first `next`.
  const stop = watch(source, name, options, {
    event(args) {
      unread.push(args);
      wake?.();
    },
    failure(error) {
      finish({ error });
    },
    close: finish,
  });

  async function* read() {
    while (unread.length > 0 || !end) {
      const batch = unread;
      unread = [];
      if (batch.length > 0) yield* batch;
      else await new Promise((resolve) => (wake = resolve));
    }
    if ('error' in end) throw end.error;
  }
  const events = read();
  return {
    next: () => events.next(),
    return() {
      finish();
      return events.return();
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
