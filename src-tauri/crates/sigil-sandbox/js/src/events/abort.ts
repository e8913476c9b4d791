import { Event, trusted } from './event.ts';
import { EventTarget } from './target.ts';

type Follower = (reason: unknown) => void;

/** Only this module holds it, so only this module makes signals. */
const KEY = {};

/** Tells `follower` of an abort, ahead of the script's listeners. Returns what undoes that. */
export let follow: (signal: AbortSignal, follower: Follower) => () => void;
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  /** Never undefined once aborted. */
  #reason: unknown;
  readonly #followers = new Set<Follower>();
  #onabort: unknown = null;

  static {
    follow = (signal, follower) => {
      signal.#followers.add(follower);
      return () => void signal.#followers.delete(follower);
    };
    abort = (signal, reason = new DOMException('The operation was aborted', 'AbortError')) => {
      if (signal.aborted) return;
      signal.#reason = reason;
      for (const follower of signal.#followers) follower(reason);
      signal.#followers.clear();
      signal.dispatchEvent(trusted(new Event('abort')));
    };
  }

  constructor(key: unknown) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(KEY);
    abort(signal, reason);
    return signal;
  }

  static timeout(milliseconds: unknown): AbortSignal {
    const signal = new AbortSignal(KEY);
    // Made now, so that it points at the line that set the deadline.
    const reason = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
    load('timers').setDeadline(() => {
      abort(signal, reason);
    }, milliseconds);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals];
    const aborted = sources.find((source) => source.aborted);
    if (aborted) return AbortSignal.abort(aborted.reason);
    const signal = new AbortSignal(KEY);
    const undo = sources.map((source) =>
      follow(source, (reason) => {
        for (const unfollow of undo) unfollow();
        abort(signal, reason);
      }),
    );
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): unknown {
    return this.#onabort;
  }

  set onabort(handler: unknown) {
    this.#onabort = typeof handler === 'function' ? handler : null;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(KEY);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}
