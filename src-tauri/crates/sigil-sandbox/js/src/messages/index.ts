// `MessageChannel`, whose two ports are both in this instance.

import type { EventTarget as Target } from '../events/target.ts';
import { brand, toOptions } from '../shared/webidl.ts';

const EventTarget: typeof Target = load('events').EventTarget;
const { Event, MessageEvent, trusted } = load('events');

const KEY = {};

let entangle: (one: MessagePort, other: MessagePort) => void;

class MessagePort extends EventTarget {
  #other: MessagePort | undefined;
  /** What has arrived before anybody listened. */
  #held: unknown[] | undefined = [];
  #onmessage: unknown = null;

  static {
    entangle = (one, other) => {
      [one.#other, other.#other] = [other, one];
    };
  }

  constructor(key: unknown) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    super();
  }

  get onmessage(): unknown {
    return this.#onmessage;
  }

  set onmessage(handler: unknown) {
    this.#onmessage = typeof handler === 'function' ? handler : null;
    if (this.#onmessage) this.start();
  }

  override addEventListener(...args: Parameters<Target['addEventListener']>): void {
    super.addEventListener(...args);
    if (args[0] === 'message') this.start();
  }

  postMessage(message: unknown, options?: unknown): void {
    const transfer = Array.isArray(options) ? options : toOptions(options).transfer;
    const data = load('clone').structuredClone(message, { transfer });
    if (this.#other) this.#other.#receive(data);
  }

  start(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const data of held) this.#receive(data);
  }

  close(): void {
    const ports = this.#other ? [this, this.#other] : [];
    for (const port of ports) port.#other = undefined;
    for (const port of ports) port.dispatchEvent(trusted(new Event('close')));
  }

  #receive(data: unknown): void {
    if (this.#held) this.#held.push(data);
    else queueMicrotask(() => this.dispatchEvent(trusted(new MessageEvent('message', { data }))));
  }
}

class MessageChannel {
  readonly port1 = new MessagePort(KEY);
  readonly port2 = new MessagePort(KEY);

  constructor() {
    entangle(this.port1, this.port2);
  }
}

const group = { MessageChannel, MessagePort };
brand(group);

export type Group = typeof group;
provide(group);
