import { expect, test } from 'vitest';
import { added, hunks } from './diff';

const numbered = (prefix: string, length: number) => Array.from({ length }, (_, n) => `${prefix}${n + 1}`);

test('a changed line is numbered on the side that has it', () => {
  expect(hunks('a\nb\nc', 'a\nB\nc\nd')).toEqual([
    [
      { before: 1, after: 1, text: 'a' },
      { before: 2, text: 'b' },
      { after: 2, text: 'B' },
      { before: 3, after: 3, text: 'c' },
      { after: 4, text: 'd' },
    ],
  ]);
});

test('changes that are far apart get a hunk each, and equal texts none', () => {
  const lines = numbered('line ', 30);
  const changed = lines.with(1, 'x').with(25, 'y');
  expect(hunks(lines.join('\n'), changed.join('\n'))?.map((hunk) => hunk[0]?.before)).toEqual([1, 23]);
  expect(hunks('same', 'same')).toEqual([]);
});

test('texts with too little in common are not compared', () => {
  expect(hunks(numbered('a', 1500).join('\n'), numbered('b', 1500).join('\n'))).toBeUndefined();
});

test.each(['\r', '\u2028', '\u2029'])('code after %j is not shown as part of a comment', (end) => {
  const source = `// off:${end}return key`;
  expect(
    hunks('', source)
      ?.flat()
      .map(({ text }) => text),
  ).toEqual(['// off:', 'return key']);
  expect(added(source)).toEqual([
    { after: 1, text: '// off:' },
    { after: 2, text: 'return key' },
  ]);
});
