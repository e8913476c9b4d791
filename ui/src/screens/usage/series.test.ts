import { expect, test } from 'vitest';
import { dayOf, daysUntil } from '../../features/usage/days';
import { row } from '../../features/usage/fixtures';
import { partsOf, scaleTop, seriesOf } from './series';

test.each([
  [2, 'm2 2, m1 1'],
  [7, 'm7 7, m6 6, m5 5, m4 4, m3 3, m2 2, m1 1'],
  [9, 'm9 9, m8 8, m7 7, m6 6, m5 5, m4 4, 3 more 6'],
])('of %i models, each is in exactly one part', (length, expected) => {
  const rows = Array.from({ length }, (_, index) => row('ada', `m${index + 1}`, index + 1));
  const parts = partsOf(rows, seriesOf(rows, 'model', 'cost'));
  expect(parts.map(({ series, sum }) => `${series.label} ${sum.cost}`).join(', ')).toBe(expected);
});

test('days are by UTC, and a month begins on its first', () => {
  const today = dayOf(Date.parse('2026-03-03T01:00+02:00'));
  expect(daysUntil(today, 3)).toEqual(['2026-02-28', '2026-03-01', '2026-03-02']);
  expect(daysUntil(today, 'month')).toEqual(['2026-03-01', '2026-03-02']);
});

test('a scale ends at a round number that holds the largest bar', () => {
  expect([0, 0.011, 17, 4, 4.1, 81, 1_300_000].map(scaleTop)).toEqual([1, 0.02, 20, 4, 6, 100, 1_600_000]);
});
