// Node's timer objects, over the timers that the web's API has.

declare const native: {
  set(callback: () => void, milliseconds: number, repeats: boolean): number | undefined;
  /** For a timer that is dropped without a word when its call ends. */
  setDeadline(callback: () => void, milliseconds: number): number | undefined;
  /** For one that its call waits for, even after its answer. */
  setImmediate(callback: () => void): number | undefined;
  clear(timer: number): void;
};

const { performance } = load('core').builtIns;

/** Those whose number a script has asked for. A timer that was dropped is gone from here with its object. */
const numbered = new Map<number, WeakRef<Timeout>>();
const forgetting = new FinalizationRegistry((number: number) => numbered.delete(number));
let lastNumber = 0;

export class Timeout {
  readonly #callback: (this: Timeout) => void;
  readonly #delay: number;
  readonly #repeats: boolean;
  #timer: number | undefined;
  #number: number | undefined;
  #due = 0;
  #hasRef = true;
  #isClosed = false;

  /** With no delay at all, it is an immediate. */
  constructor(callback: (this: Timeout) => void, delay: number, repeats: boolean) {
    this.#callback = callback;
    this.#delay = delay;
    this.#repeats = repeats;
    this.#arm(delay);
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  ref(): this {
    return this.#setRef(true);
  }

  unref(): this {
    return this.#setRef(false);
  }

  refresh(): this {
    if (!this.#isClosed) this.#arm(this.#delay);
    return this;
  }

  close(): this {
    this.#isClosed = true;
    this.#disarm();
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    if (this.#number === undefined) {
      this.#number = ++lastNumber;
      numbered.set(this.#number, new WeakRef(this));
      forgetting.register(this, this.#number);
    }
    return this.#number;
  }

  #setRef(hasRef: boolean): this {
    const isChange = hasRef !== this.#hasRef;
    this.#hasRef = hasRef;
    if (isChange && this.#timer !== undefined) this.#arm(Math.ceil(this.#due - performance.now()));
    return this;
  }

  #arm(delay: number): void {
    this.#disarm();
    this.#due = performance.now() + delay;
    const fire = () => {
      if (this.#repeats) this.#arm(this.#delay);
      else this.#timer = undefined;
      this.#callback();
    };
    if (!this.#hasRef) this.#timer = native.setDeadline(fire, delay);
    else if (this.#delay === 0) this.#timer = native.setImmediate(fire);
    // An interval is set as one so that its call does not linger for it.
    else this.#timer = native.set(fire, delay, this.#repeats);
    if (this.#timer === undefined) {
      throw new DOMException('The call has as many timers as it may.', 'QuotaExceededError');
    }
  }

  #disarm(): void {
    if (this.#timer !== undefined) native.clear(this.#timer);
    this.#timer = undefined;
  }
}

export function clear(timer: unknown): void {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string')
    numbered.get(Number(timer))?.deref()?.close();
}
