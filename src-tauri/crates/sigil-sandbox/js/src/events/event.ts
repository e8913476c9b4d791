import { toOptions, toText } from '../shared/webidl.ts';

/** What changes as an event is dispatched. */
interface Dispatch {
  target: object | undefined;
  active: boolean;
  /** No further listener is called. */
  stopped: boolean;
  trusted: boolean;
}

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

export let dispatchOf: (event: Event) => Dispatch;
let initOf: (event: Event) => Record<string, unknown>;

export class Event {
  readonly #type: string;
  readonly #init: Record<string, unknown>;
  readonly #dispatch: Dispatch = { target: undefined, active: false, stopped: false, trusted: false };
  #prevented = false;
  #cancelBubble = false;

  static {
    dispatchOf = (event) => event.#dispatch;
    initOf = (event) => event.#init;
    for (const [name, value] of Object.entries(PHASES)) {
      for (const owner of [this, this.prototype]) Object.defineProperty(owner, name, { value });
    }
  }

  constructor(type: unknown, init?: unknown) {
    if (type === undefined) throw new TypeError('An event needs a type.');
    this.#type = toText(type);
    this.#init = { ...toOptions(init) };
  }

  get type(): string {
    return this.#type;
  }

  get target(): object | undefined {
    return this.#dispatch.target;
  }

  get currentTarget(): object | undefined {
    return this.target;
  }

  get srcElement(): object | undefined {
    return this.target;
  }

  get eventPhase(): number {
    return this.#dispatch.active ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get isTrusted(): boolean {
    return this.#dispatch.trusted;
  }

  get defaultPrevented(): boolean {
    return this.#prevented;
  }

  get returnValue(): boolean {
    return !this.#prevented;
  }

  get cancelBubble(): boolean {
    return this.#cancelBubble;
  }

  set cancelBubble(value: unknown) {
    this.#cancelBubble = Boolean(value);
  }

  composedPath(): unknown[] {
    return this.#dispatch.active ? [this.target] : [];
  }

  /** As in workerd, it works on any event, cancelable or not. */
  preventDefault(): void {
    this.#prevented = true;
  }

  /** An event reaches only the target that it was dispatched to, so this stops nothing. */
  stopPropagation(): void {
    this.#cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.#dispatch.stopped = true;
  }
}

export class CloseEvent extends Event {}
export class CustomEvent extends Event {}
export class ErrorEvent extends Event {}
export class MessageEvent extends Event {}

/** Gives the class a getter for each field that its constructor takes. */
function expose(Type: typeof Event, fields: Record<string, (given: unknown) => unknown>): void {
  for (const [name, convert] of Object.entries(fields)) {
    Object.defineProperty(Type.prototype, name, {
      get(this: Event) {
        return convert(initOf(this)[name]);
      },
      configurable: true,
    });
  }
}

const text = (given: unknown = '') => toText(given);
const number = (given: unknown = 0) => Number(given);
const same = (given: unknown) => given;

expose(Event, { bubbles: Boolean, cancelable: Boolean, composed: Boolean, timeStamp: () => 0 });
expose(CloseEvent, { code: number, reason: text, wasClean: Boolean });
expose(CustomEvent, { detail: same });
expose(ErrorEvent, { message: text, filename: text, lineno: number, colno: number, error: same });
expose(MessageEvent, {
  data: (given = null) => given,
  origin: text,
  lastEventId: text,
  source: () => null,
  ports: () => [],
});

/** Marks an event as one of the runtime's own. */
export function trusted<Trusted extends Event>(event: Trusted): Trusted {
  dispatchOf(event).trusted = true;
  return event;
}
