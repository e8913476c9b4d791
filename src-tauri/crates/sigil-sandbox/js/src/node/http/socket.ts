// What stands for a request's socket. There is none here, but clients time their requests by its events.

import type { Listener } from 'events';

import type { Timeout } from '../timers/timeout.ts';

export class Socket extends load('node/events').EventEmitter {
  connecting = true;
  destroyed = false;
  readable = true;
  writable = true;
  timeout = 0;
  #idle: Timeout | undefined;
  readonly #onDestroy: (error: unknown) => void;

  constructor(
    readonly encrypted: boolean,
    onDestroy: (error: unknown) => void,
  ) {
    super();
    this.#onDestroy = onDestroy;
  }

  setTimeout(milliseconds: number, listener?: Listener): this {
    this.#idle?.close();
    this.timeout = milliseconds;
    if (milliseconds === 0 || this.destroyed) return this;
    if (listener) this.once('timeout', listener);
    const expire = () => this.emit('timeout');
    this.#idle = load('node/timers').setTimeout(expire, milliseconds).unref();
    return this;
  }

  /** Something has been sent or received, so the timeout begins again. */
  noteActivity(): void {
    this.#idle?.refresh();
  }

  connect(): void {
    this.connecting = false;
    this.emit('connect');
    if (this.encrypted) this.emit('secureConnect');
  }

  /** Its exchange is over. */
  release(): void {
    this.destroyed = true;
    this.#idle?.close();
  }

  destroy(error?: unknown): this {
    if (!this.destroyed) this.#onDestroy(error);
    return this;
  }
}

// The parent makes the connections, and chooses these for itself.
for (const name of ['setKeepAlive', 'setNoDelay', 'ref', 'unref']) {
  Reflect.set(Socket.prototype, name, function (this: Socket) {
    return this;
  });
}
