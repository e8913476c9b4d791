import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { button, card, expect, expectAccessible, field, link, shows, test } from './support';
import { chat } from './support/models';

const SHAKY = 'if (input.fail) throw new Error("no"); return 1';

const item = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });
const path = (page: Page) => page.getByRole('navigation', { name: 'The path of a request' });

test.use({ settings: 'breaker: { consecutive_failures: 2, open_for: 5m }' });

test('a breaker fills, opens with its reason and countdown, and is reset, held and looked back on', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'shaky', execute: SHAKY });
  await sigil.run('shaky?fail=1');
  await open('breakers');
  await expect(card(page, 'Capability')).toContainText('1 of 2 failures in a row owner--shaky');
  // A setting that has been renamed would show as its key.
  await expect(card(page, 'Inference')).toContainText('after 2 failures in a row');
  for (const rule of await page.locator('main li').allInnerTexts()) expect(rule).not.toMatch(/[a-z]\.[a-z]/);

  await sigil.run('shaky?fail=1');
  await expect(path(page)).toContainText('Capability 1 tripped');
  await expectAccessible(page);
  await link(card(page, 'Tripped now'), 'Details of owner--shaky').click();
  const breaker = item(page, 'owner--shaky for owner');
  await expect(breaker).toContainText(
    /Open.*Why it opened: 2 failures in a row Probe in [45]:\d\d.*Error: no/,
  );
  await expectAccessible(page);

  await link(page, 'See the calls').click();
  await expect(page.getByRole('table', { name: 'Calls' }).locator('tbody tr')).toHaveCount(2);
  await page.goBack();
  await button(page, 'Reset owner--shaky for owner').click();
  await expect(breaker).toContainText('Closed');
  expect(await sigil.run('shaky')).toBe(200);
  await button(page, 'Hold open owner--shaky for owner').click();
  await expect(breaker).toContainText('Held open');
  expect(await sigil.run('shaky')).toBe(503);

  await sigil.deploy({ name: 'other', execute: SHAKY });
  await Promise.all([sigil.run('other?fail=1'), sigil.run('other?fail=1')]);
  await link(page, 'History of owner--shaky for owner').click();
  await expect(card(page, 'History of owner--shaky').locator('tbody tr')).toHaveText([
    /By you.*owner.*h[eo]ld/s,
    /By you.*owner.*reset/s,
    /Open/,
  ]);
  await expectAccessible(page);
  await link(page, 'The whole log').click();
  await expect(page.locator('tbody tr')).toHaveCount(4);
});

test('a fallback shows on the path, under its rule and in the audit log, until it recovers', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'shaky', execute: SHAKY, fallback: { answer: 0 } });
  await open('breakers');
  await expect(path(page)).toContainText('Degradation Passing');
  expect(await sigil.json('/run/shaky?fail=1')).toBe(0);
  await expect(path(page)).toContainText('Degradation 1 tripped');
  await expect(card(page, 'Tripped now')).toContainText(/Open owner--shaky .*has fallen back/);

  await link(card(page, 'Degradation'), 'acted once').click();
  await expect(card(page, 'History of Fallbacks')).toContainText(/Open owner--shaky/);
  await sigil.json('/_api/config', { method: 'PATCH', body: { set: { 'breaker.open_for': '1ms' } } });
  expect(await sigil.json('/run/shaky')).toBe(1);
  await expect(page.locator('tbody tr').first()).toContainText(/Closed owner--shaky answers again/);
  await field(page, 'Layer').selectOption('Cache');
  await expect(page.getByText('Nothing from Cache')).toBeVisible();
});

test('the cache shows its figures, and can be cleared', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'one', execute: 'return 1', cache: { ttl: '1h' } });
  await sigil.run('one');
  await sigil.run('one');
  await open('breakers/layers/cache');
  await expect(card(page, 'Cache')).toContainText(/Answers kept\s*1, .*Hits\s*1/);
  await expectAccessible(page);
  await button(page, 'Clear the cache').click();
  await expect(card(page, 'Cache')).toContainText(/Answers kept\s*0/);
});

test('a schema shows when its file is saved, and so does a mistake in it', async ({ page, sigil, open }) => {
  await open('breakers/layers/protocol');
  await expect(card(page, 'Schemas')).toContainText('No schemas');
  const folder = join(sigil.home, 'schemas/order');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '1.json'), '{"type": "object"}');
  writeFileSync(join(folder, '2.json'), '{"type": ');
  await expect(card(page, 'Schemas')).toContainText(/1\.json.*In force.*2\.json.*Not in force/s);
  await expectAccessible(page);
});

test('a double click on Hold open holds one breaker, and does not reset it', async ({
  page,
  sigil,
  open,
}) => {
  for (const name of ['a', 'b']) {
    await sigil.deploy({ name, execute: SHAKY });
    await sigil.run(name);
  }
  const writes: string[] = [];
  page.on('request', (request) => {
    if (request.url().includes('/_api/breakers/')) writes.push(new URL(request.url()).pathname);
  });
  await open('breakers/targets');
  await button(page, 'Hold open owner--b for owner').click();
  await expect(item(page, 'owner--b for owner')).toContainText('Held open');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect([await sigil.run('a'), await sigil.run('b')]).toEqual([200, 503]);
  expect(writes).toEqual(['/_api/breakers/hold']);
});

test.describe('with a short countdown', () => {
  test.use({ settings: 'breaker: { consecutive_failures: 1, open_for: 1s }' });

  test('its end reads the same everywhere, and a hold and a reset are logged as the owner’s', async ({
    page,
    sigil,
    open,
    modelServer,
  }) => {
    const server = await modelServer();
    await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: server.url } });
    await open('breakers/targets');
    await shows(item(page, 'gpu'), /^Closed/);
    server.broken = true;
    await chat(sigil);
    await shows(item(page, 'gpu'), /^Half open/);
    await open('breakers');
    await shows(card(page, 'Tripped now'), 'Half open');
    await open('models/upstreams/gpu');
    await shows(card(page, 'Health'), 'State Half open');

    await button(page, 'Hold open gpu').click();
    await shows(card(page, 'Health'), 'State Held open');
    await button(page, 'Reset gpu').click();
    await shows(card(page, 'History'), /By you [^.]*reset.* By you [^.]*h[eo]ld/);
    await expect(card(page, 'History')).not.toContainText(/answers again|Closed/);
    await shows(card(page, 'Health'), 'State Not checked');
  });
});
