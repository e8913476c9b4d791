import { expect, test } from 'vitest';
import type { ServerEdit } from '#api';
import { changeBetween, editOf, type Draft } from './edit';

test.each<[string, Draft, ServerEdit]>([
  ['nothing touched', {}, {}],
  [
    'the same, spelled otherwise',
    { agents: { added: ['bob'], removed: ['carol'] }, allow: ' write, ', mode: 'shared' },
    {},
  ],
  [
    'an agent more, beside one added elsewhere',
    { agents: changeBetween(['alice'], ['alice', 'carol']) },
    { agents: ['alice', 'bob', 'carol'] },
  ],
  ['emptied lists', { agents: changeBetween(['alice', 'bob'], []), allow: '' }, { agents: [], allow: [] }],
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
