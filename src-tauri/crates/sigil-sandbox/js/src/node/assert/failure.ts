// `AssertionError`.

import { toText } from '../../shared/webidl.ts';

export interface Details {
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  message?: unknown;
}

export function show(value: unknown): string {
  return load('node/inspect').inspect(value, { depth: 8 });
}

export class AssertionError extends Error {
  readonly code = 'ERR_ASSERTION';
  readonly generatedMessage: boolean;
  readonly actual: unknown;
  readonly expected: unknown;
  readonly operator: string | undefined;

  constructor({ actual, expected, operator, message }: Details) {
    const isGiven = message !== undefined && message !== null;
    super(isGiven ? toText(message) : `${show(actual)} ${String(operator)} ${show(expected)}`);
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true });
    this.generatedMessage = !isGiven;
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
  }
}

/** Throws the author's message or error if there is one, and otherwise says `problem`. */
export function fail(details: Details, problem: () => string): never {
  if (details.message instanceof Error) throw details.message;
  if (details.message !== undefined && details.message !== null) throw new AssertionError(details);
  throw Object.assign(new AssertionError({ ...details, message: problem() }), { generatedMessage: true });
}
