// The shapes that Node's functions and classes take.

import { type AnyFunction, toFunction } from './errors.ts';

export const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

/** Does `work` at once, and tells the callback that comes last in a later tick. */
export function withCallback(
  work: (...args: never[]) => unknown,
  resultsOf: (result: never, args: unknown[]) => unknown[] = (result: unknown) =>
    result === undefined ? [] : [result],
): AnyFunction {
  return (...args) => {
    const callback = toFunction(args.pop());
    const { nextTick } = load('node/process');
    try {
      nextTick(callback, null, ...resultsOf(work(...(args as never[])) as never, args));
    } catch (error) {
      // A mistake in the arguments is thrown at the caller.
      if (error instanceof TypeError) throw error;
      nextTick(callback, error);
    }
  };
}

export function withOptionalCallback(work: AnyFunction): AnyFunction {
  return (...args) => (typeof args.at(-1) === 'function' ? withCallback(work) : work)(...args);
}

/**
 * A class that can also be called, with or without `this`, which is how older packages inherit. Its
 * methods are those of `Methods`, whose own constructor never runs, and `initialise` does that work.
 */
export function oldStyleClass<Instance extends object, Args extends unknown[]>(
  Methods: abstract new (...args: never[]) => Instance,
  initialise: (instance: Instance, ...args: Args) => void,
  name = Methods.name,
): new (...args: Args) => Instance {
  const prototype = Methods.prototype as Instance;
  function Class(this: unknown, ...args: Args): Instance {
    const instance = this instanceof Methods ? this : (Object.create(prototype) as Instance);
    initialise(instance, ...args);
    return instance;
  }
  Class.prototype = prototype;
  Object.defineProperty(prototype, 'constructor', { value: Class });
  Object.defineProperty(Class, 'name', { value: name });
  return Object.setPrototypeOf(Class, Object.getPrototypeOf(Methods) as object) as never;
}

/** Runs the constructor of a polyfill's class, which is a plain function, on an object that exists. */
export function initialiseAs(Class: object, instance: object, ...args: unknown[]): void {
  Reflect.apply(Class as AnyFunction, instance, args);
}

/** Stands for a function or class of another group, which is loaded once this is used in any way. */
export function deferred<Target extends object>(find: () => Target): Target {
  const real = find as () => AnyFunction;
  // eslint-disable-next-line @typescript-eslint/no-empty-function -- it only makes the proxy callable
  const proxy: object = new Proxy(function () {}, {
    apply: (_, self, args) => real().apply(self, args),
    construct: (_, args, target) =>
      Reflect.construct(real(), args, target === proxy ? real() : target) as object,
    get: (_, key) => Reflect.get(real(), key) as unknown,
    set: (_, key, value) => Reflect.set(real(), key, value),
  });
  return proxy as Target;
}
