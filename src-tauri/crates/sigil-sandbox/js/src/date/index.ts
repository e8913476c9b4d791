// `Date`, where V8 goes beyond the standard and scripts have come to rely on it.

import { isObject, toText } from '../shared/webidl.ts';

const EngineDate = load('core').builtIns.Date;
const { prototype } = EngineDate;

/** What every engine reads alike. */
const PLAIN_ISO =
  /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{3})?Z)?$/;

function parse(value: unknown): number {
  const text = toText(value);
  return PLAIN_ISO.test(text) ? EngineDate.parse(text) : load('dateText').parse(text);
}

/** The one argument of `new Date`, with a text turned into its time. */
function toTime(value: unknown): unknown {
  const isText = isObject(value) ? typeof value.valueOf() !== 'number' : typeof value === 'string';
  return isText ? parse(value) : value;
}

function Date(...args: unknown[]): unknown {
  const Wanted: unknown = new.target;
  if (!Wanted) return new EngineDate().toString();
  return Reflect.construct(
    EngineDate,
    args.length === 1 ? [toTime(args[0])] : args,
    Wanted as DateConstructor,
  );
}

function define(owner: object, values: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(values)) {
    Reflect.defineProperty(owner, name, { value, writable: true, configurable: true });
  }
}

function withZoneName(format: (this: object) => string): (this: object) => string {
  return function () {
    const text = format.call(this);
    return text === 'Invalid Date' ? text : `${text} (Coordinated Universal Time)`;
  };
}

Object.defineProperties(Date, {
  name: { value: 'Date' },
  length: { value: 7 },
  prototype: { value: prototype },
});
define(Date, { now: EngineDate.now, parse, UTC: EngineDate.UTC });
define(prototype, {
  constructor: Date,
  toString: withZoneName(prototype.toString),
  toTimeString: withZoneName(prototype.toTimeString),
});

const group = { Date };

export type Group = typeof group;
provide(group);
