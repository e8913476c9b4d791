// Deep equality, by the rules that Node documents for `assert`.

import { viewOf } from '../../shared/webidl.ts';
import { classOf, types } from './types.ts';

type Equal = (left: unknown, right: unknown) => boolean;
type Fields = Record<PropertyKey, unknown>;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const tagOf = (value: object) => Object.prototype.toString.call(value);

export function isDeepEqual(left: unknown, right: unknown, isStrict: boolean): boolean {
  /** The pairs that are being compared further up, which count as equal if they are met again. */
  const open: [object, object][] = [];

  const equal: Equal = (one, other) => {
    if (Object.is(one, other)) return true;
    if (!isObject(one) || !isObject(other))
      return !isStrict && !isObject(one) && !isObject(other) && one == other;
    if (isStrict && Object.getPrototypeOf(one) !== Object.getPrototypeOf(other)) return false;
    if (tagOf(one) !== tagOf(other)) return false;
    if (open.some(([first, second]) => first === one && second === other)) return true;
    open.push([one, other]);
    const result = haveEqualInsides(one, other, equal) && haveEqualFields(one, other, equal, isStrict);
    open.pop();
    return result;
  };
  return equal(left, right);
}

/** What an object holds other than in enumerable properties. */
function haveEqualInsides(one: object, other: object, equal: Equal): boolean {
  const agreeOn = (...keys: string[]) =>
    keys.every((key) => equal((one as Fields)[key], (other as Fields)[key]));
  const kind = classOf(one);
  if (Array.isArray(one)) return agreeOn('length');
  if (kind === 'Date' || types.isBoxedPrimitive(one)) return Object.is(one.valueOf(), other.valueOf());
  if (kind === 'RegExp') return agreeOn('source', 'flags', 'lastIndex');
  if (one instanceof Error) return agreeOn('name', 'message', 'cause', 'errors');
  if (kind === 'Set' || kind === 'Map')
    return haveEqualMembers(one as Set<unknown>, other as Set<unknown>, equal);
  if (tagOf(one) === '[object URL]') return agreeOn('href');
  const [bytes, others] = [viewOf(one), viewOf(other)];
  return !bytes || load('node/buffer').Buffer.compare(bytes, others) === 0;
}

/** A `Set` has entries as a `Map` does. Those that are not the same by their key are paired off one by one. */
function haveEqualMembers(one: Set<unknown>, other: Set<unknown>, equal: Equal): boolean {
  if (one.size !== other.size) return false;
  const unpaired = new Map(other.entries());
  const rest = [...one.entries()].filter(
    ([key, value]) => !(unpaired.has(key) && equal(value, unpaired.get(key)) && unpaired.delete(key)),
  );
  return rest.every((entry) => {
    const match = unpaired.entries().find((candidate) => equal(entry, candidate));
    return match !== undefined && unpaired.delete(match[0]);
  });
}

function haveEqualFields(one: object, other: object, equal: Equal, isStrict: boolean): boolean {
  if (ArrayBuffer.isView(one)) return true;
  const has = (owner: object, key: PropertyKey) => Object.prototype.propertyIsEnumerable.call(owner, key);
  const keysOf = (owner: object) => [
    ...Object.keys(owner),
    ...(isStrict ? Object.getOwnPropertySymbols(owner).filter((key) => has(owner, key)) : []),
  ];
  const keys = keysOf(one);
  return (
    keys.length === keysOf(other).length &&
    keys.every((key) => has(other, key) && equal((one as Fields)[key], (other as Fields)[key]))
  );
}
