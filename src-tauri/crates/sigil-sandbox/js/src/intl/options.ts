// Reading options, with V8's messages.

import { isObject, toText } from '../shared/webidl.ts';

export const WIDTHS = ['long', 'short', 'narrow'] as const;
export type Width = (typeof WIDTHS)[number];

/** Unlike `Number`, refuses a BigInt. */
export const toNumber = (value: unknown): number => -(-(value as number) * 1);

/** For what workerd can do and the sandbox cannot. */
export function unsupported(what: string): never {
  throw new RangeError(`${what} is not supported in the local sandbox.`);
}

/** Leaves out what is `undefined`, as `resolvedOptions` does. */
export function defined(record: object): object {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined));
}

export function inRange(name: string, value: unknown, least: number, most: number): number | undefined {
  if (value === undefined) return undefined;
  const number = toNumber(value);
  if (!(number >= least && number <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(number);
}

export class Options {
  readonly #values: Record<string, unknown> | undefined;

  /** The older constructors take a primitive for an object, and `strict` ones do not. */
  constructor(
    values: unknown,
    readonly owner: string,
    strict = false,
  ) {
    if (strict && values !== undefined && !isObject(values))
      throw new TypeError('Incorrect options information provided');
    if (values === null) throw new TypeError(`${owner} called on null or undefined`);
    this.#values = values as Record<string, unknown> | undefined;
  }

  get(name: string): unknown {
    return this.#values?.[name];
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    return value === undefined ? value : toText(value);
  }

  flag(name: string): boolean | undefined {
    const value = this.get(name);
    return value === undefined ? value : Boolean(value);
  }

  number(name: string, least: number, most: number): number | undefined {
    return inRange(name, this.get(name), least, most);
  }

  choice<const T extends string>(name: string, allowed: readonly T[]): T | undefined {
    const value = this.text(name) as T | undefined;
    if (value === undefined || allowed.includes(value)) return value;
    throw new RangeError(`Value ${value} out of range for ${this.owner} options property ${name}`);
  }

  /** A value for a keyword of a language tag. */
  keyword(name: string): string | undefined {
    const value = this.text(name);
    if (value === undefined || /^[a-z\d]{3,8}(-[a-z\d]{3,8})*$/i.test(value)) return value?.toLowerCase();
    throw new RangeError(`Invalid ${name} : ${value}`);
  }
}
