import { button, card, expect, expectAccessible, field, link, shows, test, told } from './support';

test('spending shows by agent, model and day, and a cap shows what is left', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const vendor = await modelServer();
  // Each answer uses 10 tokens.
  const prices = { large: { input: 100_000 }, small: { input: 10_000 } };
  const set = {
    'upstreams.vendor': { url: vendor.url, hosted: true, prices },
    'pools.chat.upstreams': ['vendor'],
    routes: [{ model: '*', pool: 'chat' }],
  };
  await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
  const [ada, bob] = [await sigil.addAgent('ada'), await sigil.addAgent('bob')];
  const chat = (token: string, model: string) =>
    sigil.json('/v1/chat/completions', { token, body: { model, messages: [] } });

  await open('usage');
  await expect(page.getByText('No model calls in 30 days')).toBeVisible();
  await shows(card(page, 'Caps'), 'There are no caps');
  await expectAccessible(page);

  for (const model of ['large', 'large', 'small']) await chat(ada, model);
  for (const model of ['small', 'unlisted']) await chat(bob, model);
  await shows(card(page, 'By agent'), 'ada 30 tokens $2.10 bob 20 tokens ≥ $0.10');
  await shows(
    card(page, 'By model'),
    'large 20 tokens $2.00 small 20 tokens $0.20 unlisted 10 tokens Unknown',
  );
  await expect(page.getByRole('row', { name: 'ada large vendor 2 14 0% 6 $2.00' })).toBeVisible();

  const legend = page.getByRole('list', { name: 'Legend' });
  await page.getByRole('radio', { name: 'Agent' }).check();
  await page.getByRole('radio', { name: '7 days' }).check();
  await shows(legend, '7 days ≥ $2.20 ada $2.10 bob ≥ $0.10');
  await page.getByRole('list', { name: 'Days' }).getByRole('listitem').first().hover();
  await shows(legend, '$0.00 ada – bob –');
  await page.getByRole('radio', { name: 'Tokens' }).check();
  await shows(legend, '7 days 50 ada 30 bob 20');

  await link(page, 'Set caps').click();
  await field(page, 'Monthly USD').fill('1.5');
  await button(page, 'Save…').click();
  await button(page, 'Save').click();
  await told(page, 'Saved');
  await link(page, 'Usage').click();
  await shows(card(page, 'Caps'), /ada Spent \$1\.50 a month resets .* bob \$1\.40 left/);
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    await expectAccessible(page);
  }
});

test('a read that fails says so, and can be tried again', async ({ page, open }) => {
  const json = { code: 'internal', error: 'It broke.' };
  await page.route('**/_api/usage/caps', (route) => route.fulfill({ status: 500, json }));
  await open('usage');
  await expect(page.getByText('Could not read the usage')).toBeVisible();
  await page.unrouteAll();
  await button(page, 'Try again').click();
  await expect(page.getByText('No model calls in 30 days')).toBeVisible();
});

test('a spent cap names its own setting, and the path does not read as passing', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const token = await sigil.addAgent('ada');
  const set = {
    'upstreams.gpu': { url: (await modelServer()).url, daily_tokens: 5 },
    'pools.chat.upstreams': ['gpu'],
    routes: [{ model: '*', pool: 'chat' }],
    'agents.daily_tokens_for': { ada: 5 },
  };
  await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
  await sigil.json('/v1/chat/completions', { token, body: { model: 'small', messages: [] } });
  await open();
  await shows(card(page, 'Needs you'), /agent ada has used .*daily_tokens_for/);
  await shows(card(page, 'Layers'), 'Inference 2 tripped');
});
