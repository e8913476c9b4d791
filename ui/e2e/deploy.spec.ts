import type { Page } from '@playwright/test';
import {
  button,
  card,
  dialog,
  editor,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
  told,
} from './support';

async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await page.getByRole('main').dispatchEvent('dragover', { dataTransfer });
  await page.getByText('Drop it to open it in the editor').dispatchEvent('drop', { dataTransfer });
}

test('code is refused at its line, then deployed, logged, edited, compared and restored', async ({
  page,
  sigil,
  open,
}) => {
  await open('capabilities/new');
  await field(page, 'Name').fill('mine');
  await editor(page, 'Code').fill('const a = 1;\nconst b = ;\nreturn a;');
  await button(page, 'Deploy').click();
  await expect(page.locator('.cm-line:has(.cm-lintRange-error)')).toHaveText('const b = ;');
  await expectAccessible(page);

  await editor(page, 'Code').fill('console.log("called" as string);\nreturn 1;');
  await page.keyboard.press('Control+Enter');
  await link(page, 'Logs').click();
  await shows(card(page, 'Logs'), 'Nothing logged yet');
  expect(await sigil.json('/run/mine')).toBe(1);
  await shows(page.getByRole('log'), 'v1 info called');
  await expectAccessible(page);

  await link(page, 'Edit').click();
  await editor(page, 'Code').fill('console.log("called" as string);\nreturn 2;');
  await field(page, 'Description').fill('Gives two');
  await button(page, 'Deploy').click();
  await link(page, 'Versions').click();
  await shows(card(page, 'Changes in version 2'), /2 − return 1; 2 \+ return 2;.*\+ description: Gives two/);
  await expectAccessible(page);

  await button(page, 'Restore version 1').click();
  await shows(card(page, 'Versions').getByRole('listitem'), /^Version 3 .*Serving$/);
  await field(page, 'Compared with').selectOption('Against version 1');
  await shows(card(page, 'Changes in version 3'), 'No differences');

  await button(page, 'Remove owner--mine').click();
  await button(dialog(page), 'Remove').click();
  await link(page, 'Trash').click();
  expect(await sigil.run('mine')).toBe(404);
  await expectAccessible(page);
  await button(page, 'Restore owner--mine').click();
  await shows(page.getByRole('main'), 'The trash is empty');
  expect(await sigil.json('/run/mine')).toBe(1);
});

test('a file is dropped or chosen, looked over, and deployed', async ({ page, sigil, open }) => {
  await open();
  await drop(page, 'photo.png', '');
  await told(page, 'photo.png is not a capability');

  await drop(page, 'Say Hi.ts', 'export default { fetch: (): Response => Response.json("hi" as string) }');
  await expect(field(page, 'Name')).toHaveValue('say-hi');
  await button(page, 'Deploy').click();
  await link(page, 'Edit').click();
  expect(await sigil.json('/run/say-hi')).toBe('hi');

  const choosing = page.waitForEvent('filechooser');
  await button(page, 'Open a file…').click();
  const buffer = Buffer.from('{"name": "other", "execute": "return [2]"}');
  await (await choosing).setFiles({ name: 'request.json', mimeType: 'application/json', buffer });
  await expect(editor(page, 'Code')).toHaveText('return [2]');
  await button(page, 'Deploy').click();
  await expect(card(page, 'Version 2')).toBeVisible();
  expect(await sigil.json('/run/say-hi')).toEqual([2]);
});

test('what has been typed outlasts another screen, and is not replaced unasked', async ({ page, open }) => {
  await open('capabilities/new');
  await editor(page, 'Code').fill('return 42;');
  await link(page, 'Overview').click();
  await drop(page, 'other.js', 'return 0');
  await button(dialog(page), 'Cancel').click();
  await link(page, 'New capability').click();
  await expect(editor(page, 'Code')).toHaveText('return 42;');
});

for (const [name, answer] of [
  ['word-count', /"words": 6, "commonest": \[ \{ "word": "to", "times": 2 \}/],
  ['countdown', '5 4 3 2 1 Lift-off!'],
] as const) {
  test(`the example ${name} is deployed, and answers`, async ({ page, open }) => {
    await open('capabilities/examples');
    await button(page, `Deploy ${name}`).click();
    await link(page, `Try owner--${name}`).click();
    await button(page, 'Send').click();
    await shows(card(page, 'Answer'), answer);
  });
}

test('the example notes remembers across an eviction, and the owner can read and delete a note', async ({
  page,
  sigil,
  open,
}) => {
  await open('capabilities/examples');
  await expectAccessible(page);
  await button(page, 'Deploy notes').click();
  await expect(link(page, 'Try owner--notes')).toBeVisible();
  for (const key of ['milk', 'eggs'])
    await sigil.json(`/run/notes/${key}`, { method: 'PUT', body: { litres: 2 } });
  await link(page, 'Deployed').click();
  await button(page, 'Evict owner--notes').click();
  await shows(page.getByRole('grid'), 'Paged out');
  expect(await sigil.json('/run/notes/milk')).toEqual({ litres: 2 });

  await link(page, 'KV data').click();
  await field(page, 'Keys that start with').fill('mi');
  await expect(page.getByRole('radio', { name: 'eggs' })).toBeHidden();
  await field(page, 'milk').check();
  await shows(card(page, 'Value'), '"litres": 2');
  await expectAccessible(page);
  await button(page, 'Delete this key').click();
  await button(dialog(page), 'Delete').click();
  await shows(page.getByRole('main'), /1 key ·.*No key starts with that/);
  expect(await sigil.json('/run/notes')).toEqual({ keys: ['eggs'] });
});
