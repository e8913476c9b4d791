import { expect, test } from 'vitest';
import { BLOB_BYTES, brief, toCell } from './cells';

test.each<[unknown, string, string, boolean]>([
  [null, 'null', 'NULL', false],
  ['NULL', 'text', 'NULL', false],
  [-1234.5, 'number', '-1234.5', false],
  ['one\ntwo', 'text', 'one…', true],
  ['😀'.repeat(41), 'text', `${'😀'.repeat(40)}…`, true],
  [[0, 255], 'blob', 'Blob, 2 B', true],
  [[], 'blob', 'Blob, 0 B', false],
])('%j is a %s that reads %s', (value, kind, line, hasMore) => {
  const cell = toCell(value);
  expect({ kind: cell.kind, ...brief(cell) }).toEqual({ kind, line, hasMore });
});

test('a long blob keeps its size, and only its first bytes', () => {
  const text = '0a'.repeat(BLOB_BYTES);
  expect(toCell(Array(5000).fill(10))).toEqual({ kind: 'blob', text, bytes: 5000, cut: true });
});
