// `node:async_hooks`. The engine cannot carry a context across an `await`, so a store lasts only as
// long as a synchronous function runs, or one that was bound to it.

import { type AnyFunction, refusals, unsupported } from '../shared/errors.ts';

type Stores = ReadonlyMap<object, unknown>;

const ADVICE = 'Pass the value as an argument';

let current: Stores = new Map();

function within(stores: Stores, work: AnyFunction, self: unknown, args: unknown[]): unknown {
  const outer = current;
  current = stores;
  try {
    return work.apply(self, args);
  } finally {
    current = outer;
  }
}

class AsyncResource {
  readonly #stores = current;

  static bind(work: AnyFunction, _?: string, self?: unknown): AnyFunction {
    return new AsyncResource().bind(work, self);
  }

  bind(work: AnyFunction, self?: unknown): AnyFunction {
    const stores = this.#stores;
    return function (this: unknown, ...args) {
      return within(stores, work, self ?? this, args);
    };
  }

  runInAsyncScope(work: AnyFunction, self?: unknown, ...args: unknown[]): unknown {
    return within(this.#stores, work, self, args);
  }

  emitDestroy(): this {
    return this;
  }
}

class AsyncLocalStorage {
  static bind(work: AnyFunction): AnyFunction {
    return AsyncResource.bind(work);
  }

  static snapshot(): AnyFunction {
    return AsyncResource.bind((work, ...args) => (work as AnyFunction)(...args));
  }

  getStore(): unknown {
    return current.get(this);
  }

  /** It refuses an async function, which would find its store gone after the first `await`. */
  run(store: unknown, work: AnyFunction, ...args: unknown[]): unknown {
    const refusal = () => unsupported('AsyncLocalStorage.run with an async function', ADVICE);
    if (Object.prototype.toString.call(work) === '[object AsyncFunction]') throw refusal();
    const result = within(new Map(current).set(this, store), work, undefined, args);
    if (result instanceof Promise) throw refusal();
    return result;
  }

  exit(work: AnyFunction, ...args: unknown[]): unknown {
    return within(new Map(current).set(this, undefined), work, undefined, args);
  }

  disable(): void {
    current = new Map(current).set(this, undefined);
  }
}
Object.assign(AsyncLocalStorage.prototype, refusals('AsyncLocalStorage', 'enterWith', ADVICE));

export const asyncHooks = {
  AsyncLocalStorage,
  AsyncResource,
  ...refusals('async_hooks', 'createHook executionAsyncId executionAsyncResource triggerAsyncId', ADVICE),
};
