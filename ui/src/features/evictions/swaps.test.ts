import { expect, test } from 'vitest';
import type { EvictionCause, PagingRecord } from '#api';
import { swaps } from './swaps';

const when = (id: number, at = id) => ({ id, at, duration_ms: 2 });
const out = (
  id: number,
  capability: string,
  successor?: string,
  cause: EvictionCause = 'capacity',
): PagingRecord => ({
  ...when(id),
  kind: 'eviction',
  capability,
  successor,
  cause,
});
const into = (id: number, capability: string, evicted?: string, at?: number): PagingRecord => ({
  ...when(id, at),
  kind: 'page_in',
  capability,
  evicted,
  cause: 'call',
});

test.each<[string, PagingRecord[], string]>([
  ['a swap is one line', [into(3, 'b', 'a'), out(2, 'a', 'b'), into(1, 'a')], '2>3 >1'],
  ['the page-in may come first', [out(2, 'a', 'b'), into(1, 'b', 'a')], '2>1'],
  [
    'a repeated swap keeps its own cost',
    [into(4, 'b', 'a'), out(3, 'a', 'b'), into(2, 'b', 'a'), out(1, 'a', 'b')],
    '3>4 1>2',
  ],
  [
    'one page-in may need the memory of two',
    [into(3, 'c', 'a'), out(2, 'b', 'c', 'memory'), out(1, 'a', 'c', 'memory')],
    '2>3 1>3',
  ],
  ['a much later page-in is another matter', [into(2, 'b', 'a', 60_000), out(1, 'a', 'b')], '>2 1>'],
])('%s', (_, records, lines) => {
  expect(
    swaps(records, records)
      .map(({ left, came }) => `${left?.id ?? ''}>${came?.id ?? ''}`)
      .join(' '),
  ).toBe(lines);
});
