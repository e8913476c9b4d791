import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from '@playwright/test';
import {
  button,
  dialog,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
  told,
  type Sigil,
} from './support';

const messages = (page: Page) => page.getByRole('list', { name: 'Messages' }).getByRole('listitem');

/** Deploys a capability, and gives the way to make it send a message. */
async function sender(sigil: Sigil, name: string) {
  await sigil.deploy({ name, bindings: ['NOTIFY'], execute: 'await env.NOTIFY.send(input); return 1' });
  return (title: string, body = '') => sigil.json(`/run/${name}`, { body: { title, body } });
}

test('messages arrive as text, are counted, marked, deleted and cleared', async ({ page, sigil, open }) => {
  const send = await sender(sigil, 'news');
  await open('inbox');
  await shows(page.getByRole('main'), 'The inbox is empty');
  await expectAccessible(page);

  await send('First');
  await send('Second');
  await send('<b data-markup>Third', 'one\n  <i data-markup>two');
  await expect(link(page, 'Inbox 3 unread')).toBeVisible();
  await expect(messages(page)).toHaveCount(3);
  expect(await messages(page).first().innerText()).toMatch(
    /<b data-markup>Third[^]*one\n {2}<i data-markup>two/,
  );
  await expect(page.locator('[data-markup]')).toHaveCount(0);

  await button(page, 'Mark read: Second').dblclick({ delay: 150 });
  await expect(link(page, 'Inbox 2 unread')).toBeVisible();
  await expectAccessible(page);
  // The next message moves up under the pointer between the two clicks.
  await button(page, 'Delete: Second').dblclick({ delay: 150 });
  await button(page, 'Mark all read').click();
  await shows(page.getByRole('main'), '2 messages, 0 unread');

  await button(page, 'Clear').click();
  await send('Meanwhile');
  await expect(messages(page)).toHaveCount(3);
  await button(dialog(page), 'Clear').click();
  await expect(messages(page)).toHaveText([/Meanwhile/]);
});

test('older messages are a page away, and an emptied page gives way', async ({ page, sigil, open }) => {
  // One capability may send only so many in a minute.
  for (let group = 0; group < 17; group++) {
    const send = await sender(sigil, `news-${group}`);
    for (let each = 1; each <= 3; each++) await send(`Number ${group * 3 + each}`);
  }
  await open('inbox');
  await expect(messages(page)).toHaveCount(50);
  await button(page, 'Next page').click();
  await expect(messages(page)).toHaveCount(1);
  await button(page, 'Mark all read').click();
  await shows(page.getByRole('main'), '51 messages, 0 unread');
  await button(page, 'Delete: Number 1').click();
  await expect(messages(page)).toHaveCount(50);
});

test('the example reminder writes to the inbox', async ({ page, open }) => {
  await open('capabilities/examples');
  await button(page, 'Deploy reminder').click();
  await link(page, 'Schedules').click();
  await button(page, 'Run now: owner--reminder').click();
  await told(page, 'Ran owner--reminder');
  await open('inbox');
  await shows(messages(page), /Reminder owner--reminder .*Plan the day\./);
});

test('the example page-watch tells of a change, and of nothing else', async ({ page, sigil, open }) => {
  let text = 'Sold out';
  const site = createServer((_, response) => response.end(text)).listen(0, '127.0.0.1');
  try {
    await once(site, 'listening');
    const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
    await open('capabilities/examples');
    await button(page, 'Edit page-watch').click();
    await field(page, 'Private hosts').fill(host);
    await field(page, 'Cron expression').fill('17 3 29 2 *');
    await field(page, 'Input of each run').fill(`{"url": "http://${host}/"}`);
    await button(page, 'Deploy').click();
    await told(page, 'Deployed owner--page-watch');

    const run = () => sigil.json('/_api/runs/page-watch', { method: 'POST' });
    for (const next of ['Sold out', 'Sold out', 'In stock', 'In stock']) {
      text = next;
      expect(await run()).toMatchObject({ outcome: 'ok' });
    }
    await open('inbox');
    await expect(messages(page)).toHaveText([/A page has changed/]);
  } finally {
    site.close().closeAllConnections();
  }
});
