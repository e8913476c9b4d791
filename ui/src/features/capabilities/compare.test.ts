import { expect, test } from 'vitest';
import type { CapabilityDetail } from '#api';
import { compare } from './compare';

const first: CapabilityDetail = {
  capability: 'ada--one',
  agent: 'ada',
  type: 'normal',
  status: 'serving',
  deployed: true,
  public: false,
  version: 1,
  description: '',
  tags: [],
  access_count: 0,
  last_access: 0,
  created_at: 0,
  updated_at: 0,
  url: '',
  execute: 'return 1',
  requires: [],
  required_by: [],
  bindings: [],
  hosts: [],
  folders: [{ path: '~/in', write: false }],
  packages: ['yaml@2.8.0'],
};

const changed = (fields: Partial<CapabilityDetail>) => compare(first, { ...first, version: 2, ...fields });

test('a change of packages alone is shown, and said to be one of code', () => {
  const { changes, remark } = changed({ packages: ['yaml@2.8.1'] });
  expect(changes).toEqual([{ part: 'Packages', before: 'yaml@2.8.0', after: 'yaml@2.8.1' }]);
  expect(remark).toContain('its packages have changed');
  expect(changed({ packages: [], execute: 'return 2' }).remark).toBeUndefined();
});

test('a folder that may now be written to is a change, and so is a limit', () => {
  const [folders, details] = changed({
    folders: [{ path: '~/in', write: true }],
    cpu_time: 5,
    memory_mb: 256,
  }).changes;
  expect(folders).toEqual({ part: 'Folders', before: 'read only: ~/in', after: 'may write: ~/in' });
  expect(details?.after).toContain('cpu_time: 5\nmemory_mb: 256');
});

test('a schedule is a part of its own', () => {
  expect(changed({ schedule: { cron: '0 8 * * *', input: { to: 'me' } } }).changes).toEqual([
    { part: 'Schedule', before: '', after: 'cron: 0 8 * * *\ninput: {"to":"me"}' },
  ]);
});

test('versions that look alike are not called equal, if their packages may need others', () => {
  expect(changed({})).toEqual({ changes: [], remark: expect.stringContaining('may differ') as string });
  expect(compare({ ...first, packages: [] }, { ...first, packages: [] })).toEqual({ changes: [] });
});

test('of a first version, all is new', () => {
  const parts = compare(undefined, first).changes.map(({ part }) => part);
  expect(parts).toEqual(['Packages', 'Folders', 'Source', 'Details']);
});
