import type { Page } from '@playwright/test';
import { button, card, expect, expectAccessible, field, link, shows, test } from './support';
import { chat } from './support/models';
import { addServer, unruly } from './support/servers';

const MOODY = 'console.log("about <b>" + input.n); if (input.fail) throw new Error("boom"); return "fine"';

const rows = (page: Page) => page.getByRole('table', { name: 'Calls' }).locator('tbody tr');

test.describe('with one slot', () => {
  test.use({ settings: 'local: { slots: 1 }\ntraffic: { calls: 20 }' });

  test('a failure is found after a burst of good calls, and one click tells why', async ({
    page,
    sigil,
    open,
  }) => {
    await open('traffic');
    await expect(page.getByText('No calls yet')).toBeVisible();
    await expectAccessible(page);

    await sigil.deploy({ name: 'moody', execute: MOODY });
    await sigil.deploy({ name: 'good', execute: 'return 1' });
    await sigil.run('moody?fail=1&n=7', { headers: { 'x-request-id': 'the-one' } });
    await sigil.json('/_api/batch', { body: { calls: Array(100).fill({ capability: 'good' }) } });
    await expect(rows(page)).toHaveCount(21);

    await page.getByRole('radio', { name: 'Failures' }).check();
    await expect(rows(page)).toHaveCount(1);
    await shows(rows(page), /500 owner owner--moody · capability error Page-in → Attempt/);
    await expectAccessible(page);
    await rows(page).click();
    const call = card(page, 'Call');
    await expect(call.getByRole('alert')).toContainText('owner--moody failed: Error: boom');
    await expect(call.getByRole('list', { name: 'Steps' })).toContainText('owner--good was evicted');
    await expect(call.getByRole('list', { name: 'Logs' })).toContainText('about <b>7');
    await expect(call).toContainText('No bodies were recorded');
    await expectAccessible(page);

    await page.reload();
    await expect(call).toContainText('the-one');
    await page.keyboard.press('Escape');
    await expect(call).toBeHidden();
    await expect(link(page, 'owner--moody')).toBeFocused();
  });
});

test('the list is live, holds while paused, and is narrowed by each filter', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [gpu, spare] = [await modelServer(), await modelServer()];
  await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: gpu.url } });
  await sigil.json('/_api/upstreams', { body: { name: 'spare', url: spare.url } });
  await sigil.deploy({ name: 'good', execute: 'return 1' });
  const token = await sigil.addAgent('alice');
  await open('traffic');
  await sigil.run('good', { headers: { 'x-request-id': 'first-call' } });
  await expect(rows(page)).toHaveCount(1);

  await button(page, 'Pause').click();
  gpu.broken = true;
  await sigil.json('/v1/chat/completions', { token, body: { model: 'small', messages: [] } });
  await expect(page.getByText('Paused, 1 new')).toBeVisible();
  await expect(rows(page)).toHaveCount(1);
  await button(page, 'Resume').click();
  await expect(rows(page)).toHaveText([/alice/, /owner--good/]);
  await shows(rows(page), /alice small on spare Attempt → Failover/);

  for (const [name, choice, found] of [
    ['Kind', 'Capabilities and tools', /owner--good/],
    ['Agent', 'alice', /on spare/],
    ['Target', 'spare', /on spare/],
  ] as const) {
    await field(page, name).selectOption({ label: choice });
    await expect(rows(page)).toHaveText([found]);
    await field(page, name).selectOption('');
    await expect(rows(page)).toHaveCount(2);
  }
  await page.getByRole('searchbox').pressSequentially('first-c');
  await expect(rows(page)).toHaveText([/owner--good/]);
  await page.getByRole('searchbox').fill('nobody');
  await link(page, 'Show all calls').click();

  await link(page, 'small').press('Enter');
  await expect(card(page, 'Call')).toContainText(/gpu: it answered 500.*Out of order.*It went on to spare/);
  await page.keyboard.press('ArrowDown');
  await expect(card(page, 'Call')).toContainText('Nothing stood in its way');

  await button(page, 'Forget the recent calls').click();
  await button(page, 'Forget').click();
  await expect(page.getByText('No calls yet')).toBeVisible();
});

test.describe('with bodies recorded', () => {
  test.use({ settings: 'traffic: { record_bodies: true }', viewport: { width: 900, height: 600 } });

  test('they are shown as text, masked, in a narrow window too', async ({ page, sigil, open }) => {
    await sigil.deploy({ name: 'echo', execute: 'return input' });
    await sigil.run('echo', { body: { html: '<img src=x>', password: 'hunter2' } });
    await open('traffic');
    await rows(page).click();
    await expect(card(page, 'Call').locator('pre')).toHaveText(
      Array<string>(2).fill('{"html":"<img src=x>","password":"[hidden]"}'),
    );
    await expectAccessible(page);
    await button(page, 'Close').click();
    await expect(rows(page)).toBeVisible();
  });
});

test('the charts follow calls and the theme, can be read as text, and rest while hidden', async ({
  page,
  sigil,
  open,
}) => {
  await page.clock.install();
  await sigil.deploy({ name: 'moody', execute: MOODY });
  await sigil.run('moody');
  await open();
  const calls = page.getByRole('figure', { name: 'Calls' });
  await expect(calls).toContainText('1 in all 0 failed');
  await sigil.run('moody?fail=1');
  await expect(calls).toContainText('2 in all 1 failed');
  await expect(page.getByRole('figure', { name: 'Hit rate' })).toContainText('100% resident');
  await expectAccessible(page);

  // The failed call is a red bar, and each theme has its own red.
  const hasColour = (wanted: number[]) =>
    calls.locator('canvas').evaluate((canvas: HTMLCanvasElement, colour) => {
      const pixels = canvas.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      for (let at = 0; at < pixels.length; at += 4)
        if (colour.every((part, index) => pixels[at + index] === part)) return true;
      return false;
    }, wanted);
  await expect.poll(() => hasColour([0xcb, 0x2c, 0x37, 255])).toBe(true);
  await page.getByRole('radio', { name: 'Dark' }).check();
  await expect.poll(() => hasColour([0xc4, 0x33, 0x3d, 255])).toBe(true);

  await page.getByRole('radio', { name: '24 h' }).check();
  await button(page, 'Show as a table').click();
  await expect(page.getByRole('table', { name: 'Traffic over time' })).toContainText(/p99.*100%/);
  await page.getByRole('radio', { name: '15 min' }).check();
  await expectAccessible(page);

  await page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await page.clock.runFor(2000);
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  await sigil.run('moody');
  await page.clock.runFor(60_000);
  expect(asked).toEqual([]);
});

test('long names are told apart in the smallest window', async ({ page, sigil, open }) => {
  const name = 'summarise-the-quarterly-report-for-eu';
  await sigil.addAgent('a-rather-long-agent');
  await sigil.deploy({ agent: 'a-rather-long-agent', name, execute: 'throw new Error("no")' });
  await sigil.run(`a-rather-long-agent--${name}`);
  await page.setViewportSize({ width: 900, height: 600 });
  for (const place of ['traffic', 'evictions', 'breakers/targets']) {
    await open(place);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(new RegExp(place.slice(0, 7), 'i'));
    await expect(page.getByText(/-for-eu$/).last()).toBeInViewport({ ratio: 0.99 });
  }
});

test('a row gives the true cause, and the search finds its words in any case', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const server = await modelServer();
  await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: server.url } });
  await addServer(sigil, 'notes', unruly('well'));
  const row = (target: string) =>
    rows(page)
      .filter({ has: link(page, target) })
      .first();
  await open('traffic');

  await chat(sigil, 'Llama-3');
  await sigil.run('notes.raw', { body: { text: '"No such note"}], "isError": true, "more": [{"n": 0' } });
  await shows(row('notes.raw'), '· tool error');
  await expect(row('notes.raw').getByText('200')).toHaveAttribute('data-tone', 'warn');

  server.stalls = true;
  await sigil.json('/_api/config', { method: 'PATCH', body: { set: { 'health.abandoned_after': '1ms' } } });
  const stream = await sigil.ask('/v1/chat/completions', {
    body: { model: 'stuck', stream: true, messages: [] },
  });
  expect(await sigil.json('/_api/upstreams')).toMatchObject({ items: [{ queue: { in_flight: 1 } }] });
  await stream.body?.cancel();
  await shows(row('stuck'), '· stalled');
  await expect(row('stuck').getByText('200')).toHaveAttribute('data-tone', 'bad');

  server.limited = true;
  for (let call = 0; call < 2; call++) await chat(sigil, 'busy');
  await expect(rows(page)).toHaveCount(5);
  await shows(row('busy'), '· rate limited');

  for (const [words, target] of [
    ['llama', 'Llama-3'],
    ['Tool Error', 'notes.raw'],
  ] as const) {
    await page.getByRole('searchbox').fill(words);
    await expect(rows(page).getByRole('link')).toHaveText([target]);
  }
  await rows(page).click();
  await shows(card(page, 'Call').getByRole('alert'), /error/);
});

test('a refusal has the button that mends it, in place of advice for an agent', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'tool', execute: 'return 1' });
  await sigil.json('/_api/breakers/hold', { body: { target: 'tool' } });
  expect(await sigil.run('tool')).toBe(503);
  await open('traffic');
  await rows(page).click();
  const call = card(page, 'Call');
  await expect(call.getByRole('alert')).toContainText('The breaker of owner--tool is open');
  await expect(call).not.toContainText('Ask them');
  await button(call, 'Open Breakers').click();
  await expect(page).toHaveURL(/#\/breakers/);
});
