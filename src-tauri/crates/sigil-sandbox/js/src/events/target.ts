import { isObject, toText } from '../shared/webidl.ts';
import type { AbortSignal } from './abort.ts';
import { dispatchOf, type Event } from './event.ts';

type Callback = ((event: Event) => void) | { handleEvent(event: Event): void };

/** Dispatches to the listeners of `holder`, as if they were those of `target`. */
export let dispatchFor: (holder: EventTarget, target: object, event: Event) => boolean;

export class EventTarget {
  /** For each type, the callbacks in the order added, and whether each is called only once. */
  readonly #listeners = new Map<string, Map<Callback, boolean>>();

  static {
    dispatchFor = (holder, target, event) => holder.#dispatch(target, event);
  }

  addEventListener(type: unknown, callback: Callback | null | undefined, options?: unknown): void {
    const { once, signal } = (isObject(options) ? options : {}) as { once?: unknown; signal?: AbortSignal };
    if (callback === null || callback === undefined || signal?.aborted) return;
    if (typeof callback !== 'function' && typeof callback.handleEvent !== 'function') {
      throw new TypeError('A listener must be a function, or an object with a handleEvent method.');
    }
    const listeners = this.#listeners.get(toText(type)) ?? new Map<Callback, boolean>();
    if (listeners.has(callback)) return;
    this.#listeners.set(toText(type), listeners.set(callback, Boolean(once)));
    if (signal) load('events').follow(signal, () => listeners.delete(callback));
  }

  removeEventListener(type: unknown, callback: Callback): void {
    this.#listeners.get(toText(type))?.delete(callback);
  }

  dispatchEvent(event: Event): boolean {
    return this.#dispatch(this, event);
  }

  /**
   * As in workerd, and unlike a browser, what a listener throws is thrown from here, and any target
   * may have a handler such as `onmessage`, which is called first.
   */
  #dispatch(target: object, event: Event): boolean {
    const dispatch = dispatchOf(event);
    if (dispatch.active)
      throw new DOMException('The event is already being dispatched.', 'InvalidStateError');
    Object.assign(dispatch, { target, active: true, stopped: false });
    try {
      const listeners = this.#listeners.get(event.type) ?? new Map<Callback, boolean>();
      const waiting = [...listeners];
      const handler: unknown = Reflect.get(target, `on${event.type}`);
      if (typeof handler === 'function') handler.call(target, event);
      for (const [callback, once] of waiting) {
        if (dispatch.stopped) break;
        if (!listeners.has(callback)) continue;
        if (once) listeners.delete(callback);
        if (typeof callback === 'function') callback.call(target, event);
        else callback.handleEvent(event);
      }
    } finally {
      dispatch.active = false;
    }
    return !event.defaultPrevented;
  }
}
