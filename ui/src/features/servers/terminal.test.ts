import { expect, test } from 'vitest';
import { addCommand, importCommand, setsCommand } from './terminal';

test.each([
  ['added', 'npx -y memory', true],
  ['added', 'https://tracker.example/mcp', false],
  ['merged', 'npx -y memory', false],
  ['left', 'It is turned off.', false],
] as const)('%s, as %s, sets a command: %s', (action, about, sets) => {
  expect(setsCommand({ entry: 'it', action, about, secrets: [] })).toBe(sets);
});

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
