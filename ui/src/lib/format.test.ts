import { expect, test } from 'vitest';
import { bytes, compact, dollars, duration, percent, recentTime, relative, timeOfDay } from './format';

test.each([
  [bytes(0), '0 B'],
  [bytes(1536), '1.5 KB'],
  [bytes(128 * 2 ** 20), '128 MB'],
  [bytes(2 ** 42), '4,096 GB'],
  [compact(999), '999'],
  [compact(1_259_000), '1.25M'],
  [compact(1_999_999), '1.99M'],
  [dollars(0), '$0.00'],
  [dollars(0.00001), '< $0.0001'],
  [dollars(0.0042), '$0.0042'],
  [dollars(1234.5), '$1,234.50'],
  [duration(0.04), '< 0.1 ms'],
  [duration(1.26), '1.3 ms'],
  [duration(999.7), '1 s'],
  [percent(0, 0), '–'],
  [percent(99_999, 100_000), '99.9%'],
  [relative(0, 4000), 'just now'],
  [relative(300, 0), 'just now'],
  [relative(0, 3_599_000), '1 h ago'],
  [relative(7 * 86_400_000 - 2000, 0), 'in 7 days'],
])('%s', (written, expected) => {
  expect(written).toBe(expected);
});

test('a time from before today is told apart from the same time today', () => {
  const on = (day: number) => new Date(2027, 0, day, 8, 30).getTime();
  expect(recentTime(on(5), on(5) + 1000)).toBe(timeOfDay(on(5)));
  expect(recentTime(on(4), on(5))).not.toBe(timeOfDay(on(4)));
});
