// The parts of `node:util` that make one function or class of another.

import { type AnyFunction, coded, toFunction, wrongType } from '../shared/errors.ts';
import { PROMISIFIED } from '../shared/functions.ts';

function named<Made extends object>(made: Made, original: AnyFunction, suffix = ''): Made {
  return Object.defineProperty(made, 'name', { value: original.name + suffix });
}

export function promisify(value: unknown): AnyFunction {
  const original = toFunction(value, 'original');
  const custom: unknown = Reflect.get(original, PROMISIFIED);
  if (custom) return toFunction(custom, 'util.promisify.custom');
  function promised(this: unknown, ...args: unknown[]) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error: Error | null, result: unknown) => {
        if (error) reject(error);
        else resolve(result);
      });
    });
  }
  return Object.defineProperty(named(promised, original), PROMISIFIED, {
    value: promised,
    configurable: true,
  });
}
promisify.custom = PROMISIFIED;

export function callbackify(value: unknown): AnyFunction {
  const original = toFunction(value, 'original');
  const { nextTick } = load('node/process');
  function called(this: unknown, ...args: unknown[]) {
    const callback = toFunction(args.pop(), 'last argument').bind(this);
    (original.apply(this, args) as Promise<unknown>).then(
      (result) => {
        nextTick(callback, null, result);
      },
      (reason: unknown) => {
        const falsy = () => coded('ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value');
        if (reason) nextTick(callback, reason);
        else nextTick(callback, Object.assign(falsy(), { reason }));
      },
    );
  }
  return named(called, original, 'Callbackified');
}

export function deprecate(value: unknown, message: string): AnyFunction {
  const original = toFunction(value, 'fn');
  let hasWarned = false;
  function deprecated(this: unknown, ...args: unknown[]): unknown {
    if (!hasWarned) load('node/process').process.emitWarning(message, 'DeprecationWarning');
    hasWarned = true;
    const target = new.target as AnyFunction | undefined;
    return target ? Reflect.construct(original, args, target) : original.apply(this, args);
  }
  if (original.prototype) Reflect.set(deprecated, 'prototype', original.prototype);
  return Object.setPrototypeOf(deprecated, original) as AnyFunction;
}

export function inherits(Class: { prototype: object }, Parent?: { prototype?: object }): void {
  if (!Parent?.prototype) throw wrongType('superCtor', 'a function with a prototype', Parent);
  Object.defineProperty(Class, 'super_', { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Class.prototype, Parent.prototype);
}
