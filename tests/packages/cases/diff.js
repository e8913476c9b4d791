import { createPatch, diffWords } from 'diff';

return {
  words: diffWords('the quick brown fox', 'the slow brown dog').map(({ value, added, removed }) => [
    value,
    !!added,
    !!removed,
  ]),
  patch: createPatch('notes.txt', 'one\ntwo\nthree\n', 'one\n2\nthree\n'),
};
