// `indexOf` and `lastIndexOf`.

import { wrongType } from '../shared/errors.ts';
import { encodingOr, utf16 } from './encodings.ts';

declare const native: Record<
  'find' | 'findLast',
  (bytes: Uint8Array, wanted: Uint8Array, from: number) => number | undefined
>;

const { indexOf, lastIndexOf } = Uint8Array.prototype;

export function search(
  bytes: Uint8Array,
  [value, offset, name]: [value: unknown, offset: unknown, encoding: unknown],
  isForwards: boolean,
): number {
  if (typeof offset === 'string') [offset, name] = [undefined, offset];
  let from = Math.trunc(Number(offset));
  if (Number.isNaN(from)) from = isForwards ? 0 : bytes.length;
  if (typeof value === 'number') return (isForwards ? indexOf : lastIndexOf).call(bytes, value & 0xff, from);

  const encoding = encodingOr(name);
  const wanted = typeof value === 'string' ? new Uint8Array(encoding.encode(value)) : value;
  if (!(wanted instanceof Uint8Array)) throw wrongType('value', 'a number, a string or a Buffer', value);
  if (from < 0) from += bytes.length;
  if (from < 0 && !isForwards && wanted.length > 0) return -1;
  from = Math.min(Math.max(from, 0), bytes.length);

  const find = isForwards ? native.find : native.findLast;
  let found = find(bytes, wanted, from);
  // Half of one code unit and half of the next are no match.
  while (encoding === utf16 && found !== undefined && found % 2 === 1 && wanted.length > 0) {
    found = find(bytes, wanted, isForwards ? found + 1 : found - 1);
  }
  return found ?? -1;
}
