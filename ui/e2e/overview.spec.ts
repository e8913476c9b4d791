import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { button, card, copied, dialog, expect, expectAccessible, field, link, shows, test } from './support';

test('the guide leads from an empty console, by way of a client, to a first call', async ({
  page,
  sigil,
  open,
}) => {
  mkdirSync(join(sigil.userHome, '.cursor'));
  await open();
  await expectAccessible(page);

  await button(page, 'Connect Cursor').click();
  await button(dialog(page), 'Connect').click();
  await button(dialog(page), 'Done').click();
  expect(readFileSync(join(sigil.userHome, '.cursor/mcp.json'), 'utf8')).toContain('sigil');

  await button(page, 'Deploy hello').click();
  await button(page, 'Call it now').click();
  await shows(card(page, 'Get started'), /You are set.*cursor--hello is deployed.*200 .*Hello, Ada!/);
  await expectAccessible(page);
  await button(page, 'Done').click();
  await expect(card(page, 'Get started')).toBeHidden();
});

test('with a plain agent, the guide gives a curl line that works', async ({ page, open }) => {
  await open();
  await button(page, 'Add agent').click();
  await field(page, 'Name').fill('ada');
  await button(page, 'Add').click();
  await button(page, 'Done').click();
  await button(page, 'Deploy hello').click();

  const line = await copied(page, 'the curl line');
  const answer = execFileSync('sh', ['-c', line], {
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  });
  expect(JSON.parse(answer)).toEqual({ greeting: 'Hello, Ada!' });
  await shows(card(page, 'Get started'), 'You are set');
});

test('a slot is evicted from the map, and the figures follow', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'first', execute: 'return 1' });
  await sigil.deploy({ name: 'second', type: 'persistent', execute: 'return 2' });
  await open();
  expect(await copied(page, 'the proxy address')).toBe(sigil.url);

  await field(page, 'owner--first, normal, next victim').click();
  await button(page, 'Evict').click();
  await shows(card(page, 'Slots'), /1 of 440 in use.*Next victim: owner--second/);
  await shows(card(page, 'Latest evictions'), 'owner--first Evicted by hand');

  for (let call = 0; call < 4; call++) await sigil.run('first');
  await shows(page.locator('main dl'), /Capability calls 4 since \d+ \w+ \d{4} Hit rate 75% 1 cold start/);
  await expect(card(page, 'Traffic')).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('radio', { name: '7 d' }).check();
  await button(page, 'Show as a table').click();
  await shows(page.getByRole('table', { name: 'Traffic over time' }), /[A-Z][a-z]{2} \d+,? \d\d:00 \d/);

  await field(page, 'owner--second, persistent').click();
  await link(page, 'Inspect').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('owner--second');
});

test('a cell fades as its capability lies idle', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'idle', execute: 'return 1' });
  const { last_access } = await sigil.json<{ last_access: number }>('/_api/inspect/idle');
  await page.clock.setFixedTime(last_access);
  await open();
  const cell = field(page, 'owner--idle, normal, next victim').locator('..');
  await expect(cell).toHaveCSS('--strength', '100%');
  const fresh = await cell.evaluate((element) => getComputedStyle(element).backgroundColor);

  await page.clock.setFixedTime(last_access + 2 * 3_600_000);
  await expect(cell).toHaveCSS('--strength', '34%');
  await expect(cell).not.toHaveCSS('background-color', fresh);
});
