import { button, card, copied, dialog, expect, expectAccessible, field, link, shows, test } from './support';
import { ACCOUNT_ID, TOKEN } from './support/cloudflare';
import { seeThrough } from './support/parking';

test('the owner connects, switches with a preview, goes offline, switches back and cleans up', async ({
  page,
  sigil,
  open,
  cloudflare: { steer },
}) => {
  await steer('set', { subdomain: null });
  await steer('add_foreign', { name: 'my-blog' });
  const execute = 'await env.NOTES.put("a", "b"); return globalThis.navigator?.userAgent';
  await sigil.deploy({ name: 'notes', bindings: ['KV:NOTES'], execute });
  await sigil.run('notes');
  const account = card(page, 'Cloudflare account');

  await open('backends');
  await button(page, 'Connect Cloudflare').first().click();
  await shows(dialog(page), 'Workers Scripts');
  await expectAccessible(page);
  await field(page, 'API token').fill(TOKEN);
  await button(page, 'Continue').click();
  await page.getByRole('radio', { name: 'Paid' }).check();
  await button(dialog(page), 'Connect').click();
  await field(page, 'Subdomain').fill('mine');
  await button(dialog(page), 'Connect').click();
  await shows(account, /Online.*mine\.workers\.dev.*1 of 500.*440 slots.*my-blog/);
  await shows(card(page, 'dynamic'), 'Suggested $5');
  await expectAccessible(page);

  const hold = (await steer('hold', { on: 'upload' })) as object;
  await button(page, 'Switch to dynamic').click();
  await shows(card(page, 'Goes to Cloudflare'), 'owner--notes');
  await shows(card(page, 'Does not follow'), 'owner/NOTES');
  await button(dialog(page), 'Switch').click();
  await shows(card(page, 'Switching to dynamic'), 'Preparing');
  await steer('release', hold);
  await shows(card(page, 'dynamic'), 'Serving');
  await expect(card(page, 'Switching to dynamic')).toBeHidden();
  expect(await (await sigil.ask('/run/notes')).text()).toBe('Cloudflare-Workers');

  await steer('set', { offline: true });
  await button(page, 'Read the account again').click();
  await shows(account, 'Offline');
  await shows(card(page, 'dynamic'), 'In use, offline');
  await steer('set', { offline: false });
  await button(page, 'Try again').click();
  await shows(account, 'Online');

  await button(page, 'Disconnect').click();
  await expect(page.getByText('Your capabilities run on dynamic, which needs the account.')).toBeVisible();
  await button(page, 'Switch to local…').click();
  await button(dialog(page), 'Switch').click();
  await shows(card(page, 'local'), 'Serving');
  await expect(card(page, 'Switching to local')).toBeHidden();
  await button(page, 'Clean up…').click();
  await seeThrough(page, 'Remove 1 item', '**/_api/cloudflare/cleanup');
  await expect(dialog(page)).toBeHidden();
  expect(await steer('state')).toMatchObject({ scripts: [{ name: 'my-blog' }], kv: [{}] });
});

test('a capability is published from its page, shows its key once, and is unpublished', async ({
  page,
  sigil,
  open,
  cloudflare,
}) => {
  await sigil.deploy({ name: 'greet', execute: 'return "Hello"' });
  await open('capabilities/owner--greet');
  await button(page, 'Publish').click();
  await shows(dialog(page), 'needs a Cloudflare account');

  await sigil.json('/_api/cloudflare/connect', {
    body: { token: TOKEN, account_id: ACCOUNT_ID, plan: 'free' },
  });
  await button(dialog(page), 'Publish').click();
  const [url, key] = [await copied(page, 'the URL'), await copied(page, 'the key')];
  await expectAccessible(page);
  await button(page, 'Done').click();
  await shows(card(page, 'Published'), url);
  await expectAccessible(page);
  const call = () => fetch(url, { headers: { 'x-sigil-key': key } });
  expect(await (await call()).text()).toBe('Hello');
  await expect(page.locator('body')).not.toContainText(key);

  await button(page, 'Unpublish').click();
  await shows(dialog(page), 'Unpublish owner--greet?');
  await button(dialog(page), 'Unpublish').click();
  await expect(card(page, 'Published')).toBeHidden();
  await expect.poll(async () => (await call()).status).toBe(404);
  expect(await cloudflare.steer('state')).toMatchObject({ scripts: [] });
});

test('publishing asks to unseal a secret, and newer code waits until the owner has read it', async ({
  page,
  sigil,
  open,
  cloudflare,
}) => {
  const deploy = (execute: string) =>
    sigil.deploy({ agent: 'ada', name: 'greet', bindings: ['SECRET:KEY@api.example.test'], execute });
  await sigil.addAgent('ada');
  await deploy('return "one"');
  await sigil.json('/_api/grants/approve', {
    body: { capability: 'ada--greet', version: 1, secrets: { KEY: 'hush' } },
  });
  await sigil.json('/_api/cloudflare/connect', {
    body: { token: TOKEN, account_id: ACCOUNT_ID, plan: 'free' },
  });
  await open('backends');
  await button(page, 'Switch to worker-pool').click();
  await shows(dialog(page), /Switching also grants this.*cannot keep the secret KEY sealed.*return "one"/);
  await expectAccessible(page);
  await button(dialog(page), 'Cancel').click();

  await open('capabilities/ada--greet');
  await button(page, 'Publish').click();
  await shows(dialog(page), /cannot keep the secret KEY sealed.*return "one"/);
  await expectAccessible(page);
  expect(await cloudflare.steer('state')).toMatchObject({ scripts: [] });
  await button(dialog(page), 'Publish').click();
  const [url, key] = [await copied(page, 'the URL'), await copied(page, 'the key')];
  await button(page, 'Done').click();
  const answer = async () => (await fetch(url, { headers: { 'x-sigil-key': key } })).text();

  await deploy('return "two"');
  await shows(card(page, 'Published'), 'Version 1 Newer code waits');
  await button(page, 'Update…').click();
  await shows(dialog(page), /from version 1 to 2.*return "two"/);
  await deploy('return "three"');
  await button(dialog(page), 'Publish').click();
  await shows(dialog(page), /return "three".*has changed since its plan was made/);
  expect(await answer()).toBe('one');

  await button(dialog(page), 'Publish').click();
  await button(page, 'Done').click();
  await shows(card(page, 'Published'), 'Version 3');
  expect(await answer()).toBe('three');
});

test('a switch names what did not start, and the owner’s own secret `cloudflare` is left alone', async ({
  page,
  sigil,
  open,
  cloudflare,
}) => {
  await cloudflare.steer('set', { plan: 'free' });
  await sigil.json('/_api/secrets/cloudflare', { method: 'PUT', body: { value: 'my own' } });
  await sigil.deploy({ name: 'fine', execute: 'return 1' });
  // Workers give no random values while a module loads.
  const code = `const id = crypto.randomUUID();
export default { fetch: () => new Response(id) };`;
  await sigil.deploy({ name: 'homely', code });
  await open('backends');
  await button(page, 'Connect Cloudflare').first().click();
  await field(page, 'API token').fill(TOKEN);
  await button(page, 'Continue').click();
  await button(dialog(page), 'Connect').click();

  await button(page, 'Switch to worker-pool').click();
  await button(dialog(page), 'Switch').click();
  await shows(
    page.getByRole('alert'),
    /Switched to worker-pool, but 1 capability did not start there\. owner--homely/,
  );
  await expectAccessible(page);
  await button(page, 'Dismiss').click();
  await expect(page.getByRole('alert')).toHaveCount(0);

  await button(page, 'Switch to local').click();
  await button(dialog(page), 'Switch').click();
  await shows(card(page, 'local'), 'Serving');
  await button(page, 'Disconnect').click();
  await button(dialog(page), 'Disconnect').click();
  await expect(page.getByText('No account is connected')).toBeVisible();
  expect(await sigil.json('/_api/secrets')).toMatchObject({ items: [{ name: 'cloudflare' }] });
});

test('a Worker that cannot be taken down is warned of until it is gone', async ({
  page,
  sigil,
  open,
  cloudflare: { steer },
}) => {
  await sigil.deploy({ name: 'greet', bindings: ['SECRET:KEY@api.example.test'], execute: 'return 1' });
  await sigil.json('/_api/grants/approve', {
    body: { capability: 'owner--greet', version: 1, secrets: { KEY: 'hush' } },
  });
  await sigil.json('/_api/cloudflare/connect', {
    body: { token: TOKEN, account_id: ACCOUNT_ID, plan: 'free' },
  });
  const { fingerprint } = await sigil.json<{ fingerprint: string }>('/_api/publish/plan/owner--greet');
  await sigil.json('/_api/publish', { body: { capability: 'owner--greet', fingerprint } });
  await open('traffic');

  await steer('set', { offline: true });
  await sigil.json('/_api/grants/revoke', {
    body: { capability: 'owner--greet', grant: 'SECRET:KEY@api.example.test' },
  });
  const warning = page.getByRole('alert').filter({ hasText: 'owner--greet should be gone' });
  await expect(warning).toContainText('It still answers');
  await link(warning, 'Open Backends').click();
  await shows(card(page, 'Published'), /still answers/);

  await steer('set', { offline: false });
  await button(page, 'Read the account again').click();
  await expect.poll(() => steer('state')).toMatchObject({ scripts: [] });
  await expect(page.getByText('still answers')).toHaveCount(0);
});
