// `node:events`: the `events` package, whose class older packages can call, and what Node has added since.

import EventEmitter from 'events';

import type { AbortSignal } from '../../events/abort.ts';
import { listen, on, once } from './waiting.ts';

const errorMonitor = Symbol('events.errorMonitor');

const { emit } = EventEmitter.prototype;
EventEmitter.prototype.emit = function (this: EventEmitter, ...args) {
  if (args[0] === 'error') emit.call(this, errorMonitor, ...args.slice(1));
  return Reflect.apply(emit, this, args);
};

function addAbortListener(signal: AbortSignal, listener: () => void): Disposable {
  if (signal.aborted) queueMicrotask(listener);
  return { [Symbol.dispose]: listen(signal, 'abort', listener) };
}

/** An `EventTarget` here takes any number of listeners without a warning. */
function setMaxListeners(
  count = EventEmitter.defaultMaxListeners,
  ...targets: Partial<EventEmitter>[]
): void {
  if (targets.length === 0) EventEmitter.defaultMaxListeners = count;
  for (const target of targets) target.setMaxListeners?.(count);
}

Object.assign(EventEmitter, {
  addAbortListener,
  captureRejectionSymbol: Symbol.for('nodejs.rejection'),
  errorMonitor,
  EventEmitterAsyncResource: class EventEmitterAsyncResource extends EventEmitter {},
  getEventListeners: (emitter: Partial<EventEmitter>, name: string) => emitter.listeners?.(name) ?? [],
  getMaxListeners: (emitter: Partial<EventEmitter>) =>
    emitter.getMaxListeners?.() ?? EventEmitter.defaultMaxListeners,
  on,
  once,
  setMaxListeners,
});

const group = { EventEmitter, on };

export type Group = typeof group;
provide(group);
