import { button, card, copied, expect, expectAccessible, field, link, shows, test } from './support';
import { addServer, unruly } from './support/servers';

test('the first screen answers what needs the owner, what runs, what failed and what it cost', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  await sigil.deploy({ name: 'broken', execute: 'throw new Error("No")' });
  await page.setViewportSize({ width: 900, height: 600 });
  await open();
  await shows(card(page, 'Needs you'), 'Nothing waits for you.');
  await shows(card(page, 'Model cost'), '$0.00 today (UTC) No calls this month');
  for (const name of ['Slots', 'Breakers', 'Latest evictions'])
    await expect(card(page, name).getByRole('heading')).toBeInViewport();
  expect(await page.locator('aside').evaluate((it) => it.scrollHeight - it.clientHeight)).toBe(0);
  await shows(page.getByRole('group', { name: 'For you' }), 'Inbox Grants and secrets');

  await sigil.deploy({ name: 'asks', bindings: ['SECRET:KEY@api.example'], execute: 'return 1' });
  await addServer(sigil, 'orders', unruly('dies'));
  for (let call = 0; call < 5; call++) await sigil.run('broken');
  const set = {
    upstreams: { one: { url: (await modelServer()).url } },
    pools: { default: { upstreams: ['one'] } },
    routes: [{ model: '*', pool: 'default' }],
  };
  await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
  await sigil.json('/v1/chat/completions', { body: { model: 'small', messages: [] } });
  await shows(card(page, 'Needs you'), /1 request waits for your approval.*The server orders has failed/);
  await shows(card(page, 'Running'), '1 of 2 capabilities 0 of 1 server');
  await shows(card(page, 'Failed'), /5 of 6 calls In 24 h · \d breakers? open/);
  await shows(card(page, 'Model cost'), '10 tokens this month');
  await shows(card(page, 'Latest failures'), /owner--broken owner · .* 500/);
  await expectAccessible(page);
  await link(page, 'Review the requests').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Grants and secrets');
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

test.describe('with quick prewarming', () => {
  test.use({ settings: 'prewarm: { every: 1s }' });

  test('a prewarmed resident shows the time that eviction goes by', async ({ page, sigil, open }) => {
    await sigil.deploy({ name: 'often', execute: 'return 1' });
    await sigil.run('often');
    await sigil.json('/_api/evict', { body: { capability: 'often' } });
    await open();
    await field(page, 'owner--often, normal, next victim').click();
    await shows(card(page, 'Slots'), /owner--often normal · .* · prewarmed /);
    await sigil.run('often');
    await shows(card(page, 'Slots'), /owner--often normal · .* · used /);
  });
});
