import { expect, test } from 'vitest';
import { merge } from './merge';

const text = (lines: string) => `${lines.replaceAll('|', '\n')}\n`;

test.each([
  ['changes far apart', 'a|b|c', 'A|b|c', 'a|b|C', 'A|b|C'],
  ['changes of neighbours', 'a|b', 'A|b', 'a|B', 'A|B'],
  ['the same change, once', 'a|b|c', 'A|b|c', 'A|b|C', 'A|b|C'],
  ['a removal and a change', 'a|b|c', 'b|c', 'a|b|C', 'b|C'],
  ['two new sections', 'a:', 'a:|m:|  x', 'a:|t:|  y', 'a:|t:|  y|m:|  x'],
  ['my key stays in its section', 'a:|  x', 'a:|  x|  y', 'a:|  x|t:|  z', 'a:|  x|  y|t:|  z'],
  ['their key stays in its section', 'a:|  x', 'a:|  x|m:|  z', 'a:|  x|  y', 'a:|  x|  y|m:|  z'],
])('it keeps both: %s', (_, original, mine, theirs, both) => {
  expect(merge(text(original), text(mine), text(theirs))).toBe(text(both));
});

test.each([
  ['one line, changed two ways', 'a|b', 'a|M', 'a|T'],
  ['a change of what the other removed', 'a|b|c', 'a|B|c', 'a|c'],
  ['a key for a section that the other removed', 'a:|b:|  x', 'a:|b:|  x|  y', 'a:'],
  ['each adds a key and then a section', 'a:|  x', 'a:|  x|  y|m:', 'a:|  x|  z|t:'],
])('it gives up: %s', (_, original, mine, theirs) => {
  expect(merge(text(original), text(mine), text(theirs))).toBeUndefined();
});
