import { expect, test } from 'vitest';
import { fromRequest, type Draft } from './draft';
import { rebase } from './rebase';

const original = fromRequest({ execute: 'old' });

test.each<[Partial<Draft>, Partial<Draft>, Partial<Draft>, string[]]>([
  [{ description: 'mine' }, { execute: 'fix' }, { description: 'mine', execute: 'fix' }, []],
  [{ execute: 'mine' }, { execute: 'fix', tags: 'a' }, { execute: 'mine', tags: 'a' }, ['execute']],
  [{ execute: 'fix' }, { execute: 'fix' }, { execute: 'fix' }, []],
  [{ execute: 'mine' }, { form: 'code', code: 'fix' }, { form: 'execute', execute: 'mine' }, ['form']],
])('%j on top of %j is %j', (mine, theirs, draft, contested) => {
  expect(rebase(original, { ...original, ...mine }, { ...original, ...theirs })).toMatchObject({
    draft,
    contested,
  });
});
