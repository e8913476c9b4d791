import { isObject, toOptions, toText } from '../shared/webidl.ts';
import type { AbortSignal } from './abort.ts';

interface Dispatch {
  target: EventTarget | null;
  active: boolean;
  stopped: boolean;
}

let dispatchOf: (event: Event) => Dispatch;

export class Event {
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly composed: boolean;
  readonly timeStamp = 0;
  readonly #dispatch: Dispatch = { target: null, active: false, stopped: false };
  #prevented = false;

  static {
    dispatchOf = (event) => event.#dispatch;
  }

  constructor(type: unknown, init?: unknown) {
    const { bubbles, cancelable, composed } = toOptions(init);
    this.type = toText(type);
    this.bubbles = Boolean(bubbles);
    this.cancelable = Boolean(cancelable);
    this.composed = Boolean(composed);
  }

  get target(): EventTarget | null {
    return this.#dispatch.target;
  }

  get currentTarget(): EventTarget | null {
    return this.#dispatch.active ? this.#dispatch.target : null;
  }

  get defaultPrevented(): boolean {
    return this.#prevented;
  }

  /** As in workerd, it works on any event, cancelable or not. */
  preventDefault(): void {
    this.#prevented = true;
  }

  stopPropagation(): void {
    // An event reaches only the target that it was dispatched to.
  }

  stopImmediatePropagation(): void {
    this.#dispatch.stopped = true;
  }
}

type Callback = ((event: Event) => void) | { handleEvent(event: Event): void };

export class EventTarget {
  /** For each type, the callbacks in the order added, and whether each is called only once. */
  readonly #listeners = new Map<string, Map<Callback, boolean>>();

  addEventListener(type: unknown, callback: Callback | null, options?: unknown): void {
    const { once, signal } = (isObject(options) ? options : {}) as { once?: unknown; signal?: AbortSignal };
    if (!callback || signal?.aborted) return;
    const listeners = this.#listeners.get(toText(type)) ?? new Map<Callback, boolean>();
    if (listeners.has(callback)) return;
    this.#listeners.set(toText(type), listeners.set(callback, Boolean(once)));
    if (signal) load('events').follow(signal, () => listeners.delete(callback));
  }

  removeEventListener(type: unknown, callback: Callback): void {
    this.#listeners.get(toText(type))?.delete(callback);
  }

  /** As in workerd, and unlike a browser, what a listener throws is thrown from here. */
  dispatchEvent(event: Event): boolean {
    const dispatch = dispatchOf(event);
    if (dispatch.active)
      throw new DOMException('The event is already being dispatched.', 'InvalidStateError');
    Object.assign(dispatch, { target: this, active: true, stopped: false });
    try {
      const listeners = this.#listeners.get(event.type) ?? new Map<Callback, boolean>();
      for (const [callback, once] of [...listeners]) {
        if (dispatch.stopped) break;
        if (!listeners.has(callback)) continue;
        if (once) listeners.delete(callback);
        if (typeof callback === 'function') callback.call(this, event);
        else callback.handleEvent(event);
      }
    } finally {
      dispatch.active = false;
    }
    return !event.defaultPrevented;
  }
}
