import { createHmac } from 'node:crypto';
import { button, card, dialog, expect, expectAccessible, field, link, shows, test } from './support';
import { ACCOUNT_ID, TOKEN } from './support/cloudflare';

test('a grant is approved by typing its secret', async ({ page, sigil, open }) => {
  await open('capabilities/examples');
  await button(page, 'Deploy jwt').click();
  await link(page, 'Grants and secrets 1 waiting').click();
  await field(page, 'Value of SIGNING_KEY').fill('open sesame');
  await expectAccessible(page);
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'SECRET:SIGNING_KEY owner--jwt');
  await shows(card(page, 'Secrets'), 'SIGNING_KEY owner--jwt');
  await expectAccessible(page);

  const { token } = await sigil.json<{ token: string }>('/run/jwt?subject=zoë');
  const [header = '', claims = '', signature] = token.split('.');
  expect(signature).toBe(
    createHmac('sha256', 'open sesame').update(`${header}.${claims}`).digest('base64url'),
  );
  expect(JSON.parse(Buffer.from(claims, 'base64url').toString())).toMatchObject({ sub: 'zoë' });
});

test('a secret is set, refused, granted, replaced, revoked and deleted', async ({ page, sigil, open }) => {
  await open('grants');
  await button(page, 'Add secret').click();
  await field(page, 'Name').fill('KEY');
  await field(page, 'Value').pressSequentially('four\n');
  await shows(card(page, 'Secrets'), /not in a keychain.*KEY Nobody/);

  await sigil.addAgent('ada');
  await sigil.deploy({
    agent: 'ada',
    name: 'measure',
    bindings: ['SECRET:KEY'],
    execute: 'return env.KEY.length',
  });
  await button(page, 'Refuse').click();
  await shows(card(page, 'Requests'), 'Refused');
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'SECRET:KEY');
  expect(await sigil.json('/run/ada--measure')).toBe(4);

  await button(page, 'Replace KEY').click();
  await field(page, 'Value').pressSequentially('eleven long\n');
  await expect(dialog(page)).toBeHidden();
  expect(await sigil.json('/run/ada--measure')).toBe(11);

  await button(page, 'Revoke SECRET:KEY from ada--measure').click();
  await button(dialog(page), 'Revoke').click();
  await shows(card(page, 'Granted'), 'Nothing has been granted');
  expect(await sigil.run('ada--measure')).toBe(403);

  await button(page, 'Delete KEY').click();
  await button(dialog(page), 'Delete').click();
  await shows(card(page, 'Secrets'), 'No secrets yet');
});

test('new code for a readable secret is shown as a diff, and later versions can be trusted', async ({
  page,
  sigil,
  open,
}) => {
  const deploy = (execute: string) =>
    sigil.deploy({ agent: 'ada', name: 'measure', bindings: ['SECRET:KEY'], execute });
  await sigil.addAgent('ada');
  await deploy('return env.KEY.length');
  await open('grants');
  await shows(card(page, 'Requests'), /The code of ada--measure, version 1.*return env.KEY.length/);
  await field(page, 'Value of KEY').fill('four');
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'Approved code only');

  await deploy(`return env.KEY${' '.repeat(2000)}+ '!'`);
  await shows(card(page, 'Requests'), /from version 1 to 2.*−\s*return env.KEY.length/);
  await expectAccessible(page);
  await button(page, 'Show 19 more characters').click();
  await shows(card(page, 'Requests'), "+ '!'");
  expect(await sigil.json('/run/ada--measure')).toBe(4);

  await page.getByLabel('Trust later versions').check();
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'Any version, readable');
  await deploy('return 5');
  expect(await sigil.json('/run/ada--measure')).toBe(5);
});

test('a sealed secret is granted to all of an agent’s capabilities, and revoked from them', async ({
  page,
  sigil,
  open,
}) => {
  const grant = 'SECRET:KEY@api.example.test';
  const deploy = (name: string) =>
    sigil.deploy({ agent: 'ada', name, bindings: [grant], execute: 'return 1' });
  await sigil.addAgent('ada');
  await deploy('first');
  await open('grants');
  await shows(card(page, 'Requests'), /Sealed.*gets only a placeholder/);
  await field(page, 'Value of KEY').fill('four');
  await page.getByLabel('Allow this for all of ada’s capabilities').check();
  await expectAccessible(page);
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), `${grant} All of ada’s capabilities`);
  await deploy('second');
  expect(await sigil.run('ada--second')).toBe(200);

  await button(page, `Revoke ${grant} from all of ada’s capabilities`).click();
  await button(dialog(page), 'Revoke').click();
  await shows(card(page, 'Granted'), 'Nothing has been granted');
  expect(await sigil.run('ada--second')).toBe(403);
});

test('a key of several lines is stored as it was pasted, and never in the browser', async ({
  page,
  sigil,
  open,
}) => {
  const key = '-----BEGIN KEY-----\r\nMIIB\r\n-----END KEY-----\r\n';
  await sigil.deploy({ name: 'show', bindings: ['SECRET:PEM'], execute: 'return [env.PEM]' });
  const paste = async (label: string, text: string) => {
    await page.evaluate((copy) => navigator.clipboard.writeText(copy), text);
    await field(page, label).press('Control+v');
  };
  await open('grants');
  await paste('Value of PEM', key);
  await link(page, 'Read its code').click();
  await page.goBack();
  await shows(card(page, 'Requests'), '3 lines, ends with a line break');
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain('MIIB');
  await button(page, 'Approve').click();
  await shows(card(page, 'Granted'), 'SECRET:PEM');
  expect(await sigil.json('/run/show')).toEqual([key]);

  await open('grants?secret=PEM');
  await paste('Value', 'one\n two');
  await button(dialog(page), 'Replace').click();
  await expect(dialog(page)).toBeHidden();
  expect(await sigil.json('/run/show')).toEqual(['one\n two']);
});

test('a revoked grant is given back beside a refused version, which is then dismissed', async ({
  page,
  sigil,
  open,
}) => {
  const deploy = (...bindings: string[]) =>
    sigil.deploy({ agent: 'ada', name: 'one', bindings, execute: `return ${bindings.length}` });
  await sigil.addAgent('ada');
  await deploy('SECRET:KEY');
  await sigil.json('/_api/grants/approve', {
    body: { capability: 'ada--one', version: 1, secrets: { KEY: 'x' } },
  });
  await deploy('SECRET:KEY', 'SECRET:OTHER');
  await open('grants');
  await button(page, 'Revoke SECRET:KEY from ada--one').click();
  await button(dialog(page), 'Revoke').click();
  const request = (version: number) => page.getByRole('form').filter({ hasText: `Version ${version},` });
  await shows(request(1), 'Lacks a grant');
  await button(request(2), 'Refuse').click();
  await shows(request(2), 'Refused');
  await expectAccessible(page);

  await button(request(1), 'Approve').click();
  await shows(card(page, 'Granted'), 'SECRET:KEY');
  expect(await sigil.json('/run/ada--one')).toBe(1);
  await button(request(2), 'Dismiss…').click();
  await button(dialog(page), 'Dismiss').click();
  await shows(card(page, 'Requests'), 'Nothing is waiting for you');
  expect(await sigil.json('/run/ada--one')).toBe(1);
});

test('a publication whose secret is revoked is not called taken down while it still answers', async ({
  page,
  sigil,
  open,
  cloudflare,
}) => {
  await sigil.json('/_api/secrets/KEY', { method: 'PUT', body: { value: 'hush' } });
  await sigil.deploy({ name: 'one', bindings: ['SECRET:KEY'], execute: 'return env.KEY' });
  await sigil.json('/_api/cloudflare/connect', {
    body: { token: TOKEN, account_id: ACCOUNT_ID, plan: 'free' },
  });
  await sigil.json('/_api/publish', { body: { capability: 'owner--one' } });
  const hold = (await cloudflare.steer('hold', { on: 'delete' })) as { id: unknown };

  await open('capabilities/owner--one');
  const revoking = sigil.json('/_api/grants/revoke', {
    body: { capability: 'owner--one', grant: 'SECRET:KEY' },
  });
  await cloudflare.steer('reached', hold);
  await shows(card(page, 'Published'), /It still answers.*Version 1 Still answers/);
  await expectAccessible(page);

  await cloudflare.steer('release', hold);
  await revoking;
  await shows(card(page, 'Published'), /It is taken down.*Version 1 Taken down/);
});
