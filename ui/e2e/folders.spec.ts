import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { button, card, dialog, editor, expect, expectAccessible, field, link, shows, test } from './support';

const ODD = '~/Tax:  2026, `final` 税';

test('folders and limits are typed, refused by field, granted, compared and revoked', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.addAgent('ada');
  await open('capabilities/new');
  await field(page, 'Name').fill('files');
  await field(page, 'Agent').selectOption('ada');
  for (const path of ['~/wrong', ODD, 'out']) {
    await button(page, 'Add folder').click();
    await page.keyboard.insertText(path);
  }
  await page.getByRole('switch', { name: 'May write to folder 3' }).click();
  await button(page, 'Remove folder 1').click();
  await expect(field(page, 'Hosts')).toHaveAccessibleDescription(/list public hosts too/);
  await field(page, 'CPU time').fill('5s');
  await field(page, 'Memory').fill('9000');
  await button(page, 'Deploy').click();
  await shows(page.getByRole('alert'), '"out" is not a folder\'s full path');
  await expect(field(page, 'Path of folder 2')).toHaveAttribute('aria-invalid', 'true');
  await expectAccessible(page);

  await field(page, 'Path of folder 2').fill('~/out');
  await button(page, 'Deploy').click();
  await expect(field(page, 'Memory')).toBeFocused();
  await expect(field(page, 'Memory')).toHaveAccessibleDescription('In megabytes, up to 512.');
  await field(page, 'Memory').fill('256');
  await button(page, 'Deploy').click();
  await shows(
    card(page, 'About'),
    /Timeout 30s by default CPU time 5s Memory 256 MB Folders .*税 Read only ~\/out May write/,
  );
  await expectAccessible(page);

  await link(page, 'Review').click();
  await shows(card(page, 'Requests'), 'may read every file in ~/Tax: 2026, `final` 税 and its subfolders');
  await shows(card(page, 'Requests'), 'WRITE:~/out May write');
  await expectAccessible(page);
  await button(page, 'Approve').click();
  await expect(card(page, 'Granted').getByRole('row')).toHaveCount(3);
  expect(await card(page, 'Granted').innerText()).toContain(`READ:${ODD}`);

  await open('capabilities/ada--files/edit');
  await page.getByRole('switch', { name: 'May write to folder 2' }).click();
  await field(page, 'CPU time').fill('7');
  await button(page, 'Deploy').click();
  await link(page, 'Versions').click();
  await shows(
    card(page, 'Changes in version 2'),
    /− may write: ~\/out 2 \+ read only: ~\/out.*\+ cpu_time: 7/,
  );

  await open('grants');
  await button(page, `Revoke READ:${ODD} from ada--files`).click();
  await button(dialog(page), 'Revoke').click();
  await expect(card(page, 'Granted')).not.toContainText('Tax');
  expect(await sigil.run('ada--files')).toBe(403);
});

test('an edit keeps a module’s schema, its folders, its hosts and its limits', async ({
  page,
  sigil,
  open,
}) => {
  const kept = {
    code: 'export default { fetch: () => new Response() }',
    schema: { type: 'object', required: ['file'] },
    folders: [
      { path: ODD, write: false },
      { path: '~/out', write: true },
    ],
    hosts: ['api.example.test:443'],
    cpu_time: 0.25,
    memory_mb: 200,
  };
  await sigil.deploy({ name: 'module', ...kept });
  await open('capabilities/owner--module/edit');
  await expect(editor(page, 'Schema')).toContainText('"file"');
  await shows(page.getByRole('note'), 'need no approval, so deploying gives it 2 folders.');
  await field(page, 'Description').fill('Edited');
  await button(page, 'Deploy').click();
  await shows(card(page, 'About'), 'Edited');
  expect(await sigil.json('/_api/inspect/module?version=2')).toMatchObject({
    description: 'Edited',
    ...kept,
  });
});

test('a path that turns text around is shown for what it is', async ({ page, sigil, open }) => {
  await sigil.addAgent('ada');
  await sigil.deploy({ agent: 'ada', name: 'turned', folders: ['~/\u202estroper'], execute: 'return 1' });
  await open('grants');
  await shows(card(page, 'Requests'), 'READ:~/\ufffdstroper');
  await expect(card(page, 'Requests')).not.toContainText('\u202e');
});

test('the example csv-summary reads a file, once its folder is granted', async ({ page, sigil, open }) => {
  const folder = join(sigil.userHome, 'Downloads');
  mkdirSync(folder);
  writeFileSync(
    join(folder, 'sales.csv'),
    'shop,"price, net"\r\n"The ""Corner""\nshop",1.5\r\nMill,2.5\r\nMill,\r\n',
  );
  writeFileSync(join(folder, 'other.txt'), '');
  await sigil.addAgent('ada');
  await open('capabilities/examples');
  await button(page, 'Deploy csv-summary').click();
  await link(page, 'Grants and secrets 1 waiting').click();
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'READ:~/Downloads');

  expect(await sigil.json('/run/ada--csv-summary')).toEqual({ files: ['sales.csv'] });
  expect(await sigil.json('/run/ada--csv-summary?file=sales.csv')).toEqual({
    rows: 3,
    columns: [
      { name: 'shop', distinct: 2 },
      { name: 'price, net', sum: 4, mean: 2 },
    ],
  });
});
