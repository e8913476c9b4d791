/** What becomes of a draft when the app restarts, or when what it belongs to is gone. */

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

const unfinished = (page: Page) => card(page, 'Edits that are not deployed');

test.beforeEach(async ({ page, sigil, open }) => {
  page.on('dialog', (warning) => void warning.accept());
  await sigil.addAgent('ada');
  await sigil.deploy({ agent: 'ada', name: 'one', execute: 'return "old"' });
  await open('capabilities/ada--one/edit');
  await editor(page, 'Code').fill('return "mine"');
});

test('an edit is not deployed unasked over another capability of its name and version', async ({
  page,
  sigil,
}) => {
  await link(page, 'ada--one').click();
  await expect(link(unfinished(page), 'Continue ada--one')).toBeVisible();
  await sigil.json('/_api/agents/ada?force=true', { method: 'DELETE' });
  await sigil.addAgent('ada');
  await sigil.deploy({ agent: 'ada', name: 'one', execute: 'return "another"' });

  await link(unfinished(page), 'Continue ada--one').click();
  await shows(page.getByRole('alert'), 'Another capability has taken this name.');
  await button(page, 'Deploy').click();
  await shows(dialog(page), /\+ return "another".*You have both changed the code/);
  expect(await (await sigil.ask('/run/ada--one')).text()).toBe('another');
  await button(dialog(page), 'Keep mine').click();
  await button(page, 'Deploy').click();
  await told(page, 'Deployed ada--one, version 2');
  await expect(unfinished(page)).toBeHidden();
});

test('an edit outlasts its agent and a restart, is listed, and can be given to another agent', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.json('/_api/agents/ada?force=true', { method: 'DELETE' });
  await sigil.stop();
  await sigil.start();
  await page.goto('about:blank');
  await open('capabilities');
  await expect(unfinished(page)).toBeVisible();
  await expectAccessible(page);

  await link(unfinished(page), 'Continue ada--one').click();
  await field(page, 'Agent').selectOption('owner');
  await button(page, 'Deploy').click();
  await told(page, 'Deployed owner--one');
  expect(await (await sigil.ask('/run/one')).text()).toBe('mine');
  await open('capabilities');
  await shows(page.getByRole('main'), '1 capability');
  await expect(unfinished(page)).toBeHidden();
});

test('the calls and the SQL that were typed for an agent go with it', async ({ page, sigil, open }) => {
  const stored = () => page.evaluate(() => JSON.stringify(sessionStorage));
  await sigil.fillDatabase('ada', 'CREATE TABLE t (a)');
  await open('capabilities/ada--one/try');
  await editor(page, 'Body').fill('{"word": "private"}');
  await open('capabilities/databases');
  await field(page, 'Query').check();
  await editor(page, 'SQL').fill('DROP TABLE t');
  await expect.poll(stored).toContain('DROP TABLE');

  await open('agents');
  await button(page, 'Remove ada').click();
  await button(dialog(page), 'Remove').click();
  await told(page, 'Removed ada.');
  expect(await stored()).not.toMatch(/private|DROP TABLE/);
  expect(await stored()).toContain('mine');
});

test('an edit that the storage has no room for says so, until it has', async ({ page }) => {
  await page.evaluate(() => {
    for (let size = 2 ** 23, count = 0; size >= 1; count++) {
      try {
        sessionStorage.setItem(`filler ${count}`, 'x'.repeat(size));
      } catch {
        size /= 2;
      }
    }
  });
  await editor(page, 'Code').fill(`return "${'long '.repeat(20)}"`);
  await shows(page.getByRole('alert'), 'This is too large to be stored.');
  await editor(page, 'Code').fill('return 1');
  await expect(page.getByRole('alert')).toBeHidden();
});
