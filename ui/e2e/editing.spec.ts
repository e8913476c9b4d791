/** Nothing that the owner or an agent has written is lost, changed or replaced unasked. */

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

async function choose(page: Page, name: string, text: string) {
  const choosing = page.waitForEvent('filechooser');
  await button(page, 'Open a file…').click();
  await (await choosing).setFiles({ name, mimeType: 'text/javascript', buffer: Buffer.from(text) });
}

test('a fix that is deployed during an edit is shown as a conflict, and kept', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'one', execute: 'return "old"' });
  await open('capabilities/owner--one/edit');
  await field(page, 'Description').fill('Mine');
  await sigil.deploy({ name: 'one', execute: 'return "fixed"' });
  await shows(page.getByRole('alert'), 'Version 2 came while you were editing.');

  await button(page, 'Deploy').click();
  await shows(dialog(page), /− return "old".*\+ return "fixed"/);
  await expectAccessible(page);
  expect(await sigil.json('/_api/inspect/one')).toMatchObject({ version: 2 });
  await button(dialog(page), 'Keep both').click();
  await expect(editor(page, 'Code')).toHaveText('return "fixed"');
  await button(page, 'Deploy').click();
  await shows(card(page, 'About'), 'Mine');
  expect(await (await sigil.ask('/run/one')).text()).toBe('fixed');

  await link(page, 'Edit').click();
  await editor(page, 'Code').fill('return "mine"');
  await sigil.deploy({ name: 'one', bindings: ['SECRET:UNSET'], execute: 'return "waits"' });
  await button(page, 'Compare…').click();
  await shows(dialog(page), 'You have both changed the code.');
  await button(dialog(page), 'Discard mine').click();
  await expect(editor(page, 'Code')).toHaveText('return "waits"');
  await shows(page.getByRole('note'), 'This is version 4, which waits for your approval');
});

test('an example does not take a name that is in use unasked', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'countdown', execute: 'return "theirs"' });
  await open('capabilities/examples');
  await button(page, 'Deploy countdown').click();
  await shows(dialog(page), /Replace owner--countdown\?.*It becomes ephemeral, and will expire\./);
  await button(dialog(page), 'Cancel').click();
  expect(await (await sigil.ask('/run/countdown')).text()).toBe('theirs');

  await button(page, 'Deploy countdown').click();
  await button(dialog(page), 'Replace').click();
  await told(page, 'Deployed owner--countdown, version 2');
});

test('a file brings its own name, and takes nothing from what was in the editor', async ({ page, open }) => {
  await open('capabilities/examples');
  await button(page, 'Edit countdown').click();
  await choose(page, 'alpha.js', 'return "a"');
  await expect(field(page, 'Name')).toHaveValue('alpha');
  await expect(field(page, 'Type')).toHaveValue('normal');
  await choose(page, 'beta.js', 'return "b"');
  await button(dialog(page), 'Replace').click();
  await button(page, 'Deploy').click();
  await told(page, 'Deployed owner--beta, version 1');
});

test('long numbers, a tag with a comma and CRLF come through an edit and a call unchanged', async ({
  page,
  sigil,
  open,
}) => {
  const LONG = '1234567890123456789';
  const authored = `"schema":{"properties":{"id":{"type":"integer","maximum":${LONG}}}},"examples":[{"id":${LONG}}]`;
  const code = JSON.stringify(
    'export default {\r\n  fetch: async (it) => new Response(await it.text()),\r\n};',
  );
  const body = `{"name":"one","code":${code},"tags":["a, b"],"description":"two\\nlines",${authored}}`;
  const headers = { authorization: `Bearer ${sigil.ownerToken}`, 'content-type': 'application/json' };
  expect((await fetch(`${sigil.url}/_api/deploy`, { method: 'POST', headers, body })).ok).toBe(true);

  await open('capabilities/owner--one/edit');
  await expect(editor(page, 'Schema')).toContainText(LONG);
  await button(page, 'Deploy').click();
  await told(page, 'Nothing changed: owner--one is serving this already.');

  await link(page, 'Edit').click();
  await editor(page, 'Code').press('Control+End');
  await page.keyboard.type('//');
  await button(page, 'Deploy').click();
  await told(page, 'Deployed owner--one, version 2');
  const stored = await (await sigil.ask('/_api/inspect/one')).text();
  for (const part of [
    `"maximum":${LONG}`,
    `{"id":${LONG}}`,
    '["a, b"]',
    'two\\nlines',
    `${code.slice(0, -1)}//"`,
  ])
    expect(stored).toContain(part);

  await link(page, 'Try it').click();
  await expect(field(page, 'id')).toHaveValue(LONG);
  await button(page, 'Send').click();
  await shows(card(page, 'Answer'), LONG);
});

test('an edit outlasts a reload, a bad number, and the removal of its capability', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'one', execute: 'return 1' });
  await open('capabilities/owner--one/edit');
  await editor(page, 'Code').fill('return "é"');
  await field(page, 'Timeout').fill('1.2.3');
  await button(page, 'Deploy').click();
  await shows(page.getByRole('alert'), /Not deployed.*1\.2\.3/);
  await expect(field(page, 'Timeout')).toBeFocused();
  await field(page, 'Timeout').clear();

  await sigil.json('/_api/remove', { method: 'DELETE', body: { capability: 'one' } });
  await expect(page.getByText('It has been removed, or has expired.')).toBeVisible();
  const warned = page.waitForEvent('dialog').then(async (warning) => {
    await warning.accept();
    return warning.type();
  });
  await page.reload();
  expect(await warned).toBe('beforeunload');
  await expect(editor(page, 'Code')).toHaveText('return "é"');
  await expect(page.getByText('It has been removed, or has expired.')).toBeVisible();
  await button(page, 'Deploy').click();
  await told(page, 'Deployed owner--one');
  expect(await (await sigil.ask('/run/one')).text()).toBe('é');
});

test('going back to a version that was public and ephemeral asks first', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'one', type: 'ephemeral', public: true, execute: 'return 1' });
  await sigil.deploy({ name: 'one', type: 'normal', public: false, execute: 'return 2' });
  await open('capabilities/owner--one/versions');
  await button(page, 'Restore version 1').click();
  await shows(dialog(page), 'It becomes ephemeral, and will expire. It stays private');
  expect(await sigil.json('/run/one')).toBe(2);
  await button(dialog(page), 'Restore').click();
  await told(page, 'version 3');
  expect(await sigil.json('/_api/inspect/one')).toMatchObject({ type: 'ephemeral', public: false });
});

test('a description that is being typed is kept, and is not sent over an agent’s new tags', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'one', tags: ['old'], execute: 'return 1' });
  await open('capabilities/owner--one');
  await button(page, 'Change the description and tags').click();
  await field(page, 'Description').fill('Mine');
  await link(page, 'Logs').click();
  await sigil.deploy({ name: 'one', tags: ['new'] });
  await link(page, 'Source').click();
  await button(page, 'Save').click();
  await told(page, 'version 3');
  expect(await sigil.json('/_api/inspect/one')).toMatchObject({ description: 'Mine', tags: ['new'] });
});
