// The engine sorts by other steps than V8, which shows when a script's comparison is not consistent.

import type { Compare } from '../sorting/powersort.ts';

export function installSorting(): void {
  const prototype = Array.prototype as unknown as Record<'sort' | 'toSorted', (compare: unknown) => unknown>;
  const { sort, toSorted } = prototype;
  const isOurs = (list: unknown, compare: unknown): compare is Compare =>
    typeof compare === 'function' && list !== undefined && list !== null;
  Object.assign(prototype, {
    sort(this: unknown[], compare: unknown) {
      return isOurs(this, compare) ? load('sorting').sort(this, compare) : sort.call(this, compare);
    },
    toSorted(this: unknown[], compare: unknown) {
      return isOurs(this, compare) ? load('sorting').toSorted(this, compare) : toSorted.call(this, compare);
    },
  });
}
