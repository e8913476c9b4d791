import { expect, test } from 'vitest';
import { fromRequest } from '../../../features/capabilities/draft';
import { withFile } from './file';

const opened = (name: string, content: BlobPart) => withFile(fromRequest({}), new File([content], name));

test.each([
  ['My_Tool.v2.js', 'export default {}', { name: 'my-tool-v2', form: 'code', code: 'export default {}' }],
  ['bundle.mjs', 'var a={};export{a as default};', { form: 'code' }],
  ['sum.ts', '// no export default\nreturn 1', { name: 'sum', form: 'execute' }],
  ['a.json', '{"execute": "return 1", "tags": ["x", "y"]}', { name: 'a', execute: 'return 1', tags: 'x, y' }],
  [
    'b.json',
    '{"execute": "", "folders": ["~/a", {"path": "~/b"}], "cpu_time": "5s", "memory_mb": 256}',
    {
      folders: [
        { path: '~/a', write: false },
        { path: '~/b', write: false },
      ],
      cpu_time: '5s',
      memory_mb: '256',
    },
  ],
  ['c.json', '{"execute": "", "schedule": "0 8 * * *"}', { schedule: { cron: '0 8 * * *' } }],
  ['d.json', '{"execute": "", "schedule": false}', { schedule: { cron: '' } }],
])('%s fills the editor', async (name, content, draft) => {
  expect(await opened(name, content)).toMatchObject(draft);
});

test.each<[string, BlobPart, string]>([
  ['photo.png', '', 'is not a capability'],
  ['binary.js', new Uint8Array([0xff, 0xfe]), 'cannot be read'],
  ['package.json', '{"name": "x"}', '`code` or `execute`'],
  ['a.json', '{"execute": "", "tag": []}', 'no field `tag`'],
  ['b.json', '{"execute": 1}', '`execute` must be text'],
  ['c.json', '{"execute": "", "folders": "~/a"}', '`folders` must be a list'],
  ['d.json', '{"execute": "", "folders": [{"path": "~/a", "write": "no"}]}', '`folders` must be a list'],
  ['e.json', '{"execute": "", "folders": [{"path": "~/a", "writes": true}]}', '`folders` must be a list'],
  ['f.json', '{"execute": "", "schedule": ["0 8 * * *"]}', '`schedule` must be'],
  ['g.json', '{"execute": "", "schedule": {"cron": "0 8 * * *", "tz": "UTC"}}', '`schedule` must be'],
])('%s is refused', async (name, content, why) => {
  await expect(opened(name, content)).rejects.toThrow(why);
});
