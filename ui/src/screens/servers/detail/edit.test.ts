import { expect, test } from 'vitest';
import type { ServerEdit } from '#api';
import { editOf, type Draft } from './edit';

test.each<[string, Draft, ServerEdit]>([
  ['nothing touched', {}, {}],
  ['the same, spelled otherwise', { agents: ['bob', 'alice'], allow: ' write, ', mode: 'shared' }, {}],
  ['emptied lists', { agents: [], allow: '' }, { agents: [], allow: [] }],
  ['globs by commas or spaces', { allow: 'a_*, b c' }, { allow: ['a_*', 'b', 'c'] }],
  [
    'another mode and type',
    { mode: 'per_agent', type: 'persistent' },
    { mode: 'per_agent', type: 'persistent' },
  ],
])('an edit holds only what differs: %s', (_, draft, edit) => {
  expect(
    editOf({ agents: ['alice', 'bob'], allow: ['write'], mode: 'shared', type: 'normal' }, draft),
  ).toEqual(edit);
});
