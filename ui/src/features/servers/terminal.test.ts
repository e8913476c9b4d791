import { expect, test } from 'vitest';
import { addCommand, importCommand } from './terminal';

test.each([
  [['memory', 'my_notes'], "--only 'memory,my_notes'"],
  [["Ada's $notes"], `--only 'Ada'\\''s $notes'`],
  [['-x'], '--only=-x'],
])('the import of %j is written for a shell', (entries, written) => {
  expect(importCommand('cursor', entries)).toBe(`sigil server import cursor ${written}`);
});

test('the command that adds carries the name and the agents', () => {
  expect(addCommand(undefined, ['*'])).toBe("sigil server add --agents '*'");
  expect(addCommand('notes', ['a', 'b'])).toBe("sigil server add notes --agents 'a,b'");
});
