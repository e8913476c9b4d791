// The assertions about what a function throws, or a promise rejects with.

import { type AnyFunction, toFunction } from '../shared/errors.ts';
import { fail, show } from './failure.ts';

/** What was thrown, in a box since that may be `undefined`. */
type Outcome = { error: unknown } | undefined;

function run(block: unknown): Outcome {
  const work = toFunction(block, 'fn');
  try {
    work();
  } catch (error) {
    return { error };
  }
  return undefined;
}

function settle(block: unknown): Promise<Outcome> {
  const promise = typeof block === 'function' ? (block as AnyFunction)() : block;
  return Promise.resolve(promise).then(
    () => undefined,
    (error: unknown) => ({ error }),
  );
}

/** `expected` is a class, a pattern, a function that says `true`, or an object of what to compare. */
function matches(error: unknown, expected: unknown): boolean {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    const isClass = expected === Error || expected.prototype instanceof Error;
    return !isClass && (expected as AnyFunction)(error) === true;
  }
  const keys = [
    ...Object.keys(expected as object),
    ...(expected instanceof Error ? ['name', 'message'] : []),
  ];
  return keys.every((key) => {
    const [actual, wanted] = [error, expected].map((owner) => Reflect.get(Object(owner), key) as unknown);
    if (typeof actual === 'string' && wanted instanceof RegExp) return wanted.test(actual);
    return load('node/util').isDeepEqual(actual, wanted, true);
  });
}

function expectError(operator: string, outcome: Outcome, expected: unknown, message: unknown): void {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  const details = { actual: outcome?.error, expected, operator, message };
  if (!outcome) fail(details, () => `Missing expected ${operator === 'throws' ? 'exception' : 'rejection'}.`);
  if (expected !== undefined && !matches(outcome.error, expected)) {
    fail(details, () => `The error does not match ${show(expected)}. It is ${String(outcome.error)}`);
  }
}

function expectNone(operator: string, outcome: Outcome, expected: unknown, message: unknown): void {
  if (!outcome) return;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected !== undefined && !matches(outcome.error, expected)) throw outcome.error;
  fail({ actual: outcome.error, expected, operator, message }, () => `Got unwanted ${String(outcome.error)}`);
}

export const throwing = {
  throws(block: unknown, expected?: unknown, message?: unknown): void {
    expectError('throws', run(block), expected, message);
  },
  doesNotThrow(block: unknown, expected?: unknown, message?: unknown): void {
    expectNone('doesNotThrow', run(block), expected, message);
  },
  async rejects(block: unknown, expected?: unknown, message?: unknown): Promise<void> {
    expectError('rejects', await settle(block), expected, message);
  },
  async doesNotReject(block: unknown, expected?: unknown, message?: unknown): Promise<void> {
    expectNone('doesNotReject', await settle(block), expected, message);
  },
};
