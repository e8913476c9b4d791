// Node's errors, which programs tell apart by their `code`.

export type CodedError = Error & { code: string };

export function coded(
  code: string,
  message: string,
  Type: new (message: string) => Error = Error,
): CodedError {
  return Object.assign(new Type(message), { code });
}

function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value !== 'object') return `type ${typeof value}`;
  return `an instance of ${(value as { constructor?: { name: string } }).constructor?.name ?? 'Object'}`;
}

export function wrongType(name: string, expected: string, value: unknown): CodedError {
  const message = `The "${name}" argument must be ${expected}. Received ${describe(value)}`;
  return coded('ERR_INVALID_ARG_TYPE', message, TypeError);
}

export function wrongValue(name: string, problem: string): CodedError {
  return coded('ERR_INVALID_ARG_VALUE', `The argument '${name}' ${problem}`, TypeError);
}

export function outOfRange(name: string, range: string, value: unknown): CodedError {
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${String(value)}`;
  return coded('ERR_OUT_OF_RANGE', message, RangeError);
}

export function aborted(cause: unknown): CodedError {
  return Object.assign(coded('ABORT_ERR', 'The operation was aborted'), { name: 'AbortError', cause });
}

export function toInteger(value: unknown, name: string, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value !== 'number') throw wrongType(name, 'of type number', value);
  if (!Number.isInteger(value)) throw outOfRange(name, 'an integer', value);
  if (value < least || value > most) throw outOfRange(name, `>= ${least} && <= ${most}`, value);
  return value;
}

export type AnyFunction = (...args: unknown[]) => unknown;

export function toFunction(value: unknown, name = 'callback'): AnyFunction {
  if (typeof value !== 'function') throw wrongType(name, 'of type function', value);
  return value as AnyFunction;
}

export function unsupported(what: string, advice: string): CodedError {
  return coded('ERR_NOT_SUPPORTED', `${what} is not supported in the local sandbox. ${advice}.`);
}

/** A function for each of `names` that fails by its name. They can be extended, as classes can. */
export function refusals(owner: string, names: string, advice: string): Record<string, () => never> {
  const refusal = (name: string) =>
    function () {
      throw unsupported(`${owner}.${name}`, advice);
    };
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, refusal(name)]));
}
