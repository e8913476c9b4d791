// `sort` and `toSorted`, when they are given a comparison.

import { type Compare, powersort } from './powersort.ts';

function sorted(list: ArrayLike<unknown>, compare: Compare, keepsHoles: boolean): [unknown[], number] {
  const length = Math.max(Math.trunc(list.length) || 0, 0);
  const items = [];
  let undefineds = 0;
  for (let index = 0; index < length; index++) {
    const item = list[index];
    if (item !== undefined) items.push(item);
    else if (!keepsHoles || index in list) undefineds++;
  }
  powersort(items, compare);
  while (undefineds-- > 0) items.push(undefined);
  return [items, length];
}

const group = {
  sort(given: unknown, compare: Compare): unknown[] {
    const list = Object(given) as unknown[];
    const [items, length] = sorted(list, compare, true);
    if (length < 2) return list;
    for (let index = 0; index < items.length; index++) list[index] = items[index];
    for (let index = items.length; index < length; index++) Reflect.deleteProperty(list, index);
    return list;
  },
  toSorted: (list: unknown[], compare: Compare): unknown[] => sorted(list, compare, false)[0],
};

export type Group = typeof group;
provide(group);
