import { button, card, copied, dialog, expect, expectAccessible, field, shows, test } from './support';

test("an agent's token is limited, rotated and revoked, and the agent is removed", async ({
  page,
  sigil,
  open,
}) => {
  await open('agents');
  await button(page, 'Add agent').click();
  await field(dialog(page), 'Name').fill('ada');
  await button(page, 'Add').click();
  const first = await copied(page, 'the token');
  await expectAccessible(page);
  await button(page, 'Done').click();
  await sigil.deploy({ agent: 'ada', name: 'one', execute: 'return 1' });
  const callWith = (token: string) => sigil.run('one', { token });

  await field(page, 'Invoke only: ada').click();
  await expect(field(page, 'Invoke only: ada')).toBeChecked();
  expect((await sigil.ask('/_api/deploy', { token: first, body: { execute: 'return 2' } })).status).toBe(403);
  await expectAccessible(page);

  await button(page, 'Rotate: ada').click();
  await button(dialog(page), 'Rotate').click();
  await shows(dialog(page), 'The token of ada');
  // Escape must not lose a token that is shown only once.
  await page.keyboard.press('Escape');
  const second = await copied(page, 'the token');
  await button(page, 'Done').click();
  expect([await callWith(first), await callWith(second)]).toEqual([401, 200]);

  await button(page, 'Revoke: ada').click();
  await button(dialog(page), 'Revoke').click();
  await shows(page.getByRole('table', { name: 'Agents' }), /ada .*Revoked/);
  expect(await callWith(second)).toBe(401);

  await button(page, 'Remove ada').click();
  await shows(dialog(page), 'cannot be restored: 1 capability');
  await button(dialog(page), 'Remove').click();
  await shows(page.getByRole('main'), 'No agents yet');
});

test('a bad name is explained in its dialog, and Escape gives the focus back', async ({ page, open }) => {
  await open('agents');
  await button(page, 'Add agent').click();
  await page.keyboard.type('Ada Lovelace\n');
  await shows(dialog(page).getByRole('alert'), 'ada-lovelace');

  await page.keyboard.press('Escape');
  await expect(button(page, 'Add agent')).toBeFocused();
});

test('the port is shared, a machine gets a certificate and loses it, and the sharing stops', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.addAgent('ada');
  await open('agents');
  const sharing = card(page, 'Sharing');
  await button(sharing, 'Share the port').click();
  await field(dialog(page), 'Listen on').fill('127.0.0.1:0');
  await expectAccessible(page);
  await button(dialog(page), 'Share').click();
  await shows(sharing, /Reached at.*https:/);

  await button(sharing, 'Add machine').click();
  await field(dialog(page), 'Machine').fill('desktop');
  await expectAccessible(page);
  await button(dialog(page), 'Issue certificate').click();
  expect(await copied(page, 'the certificate')).toContain('PRIVATE KEY');
  await expectAccessible(page);
  await button(page, 'Done').click();
  await shows(sharing.getByRole('table'), 'desktop ada');
  await expectAccessible(page);

  await sharing.getByRole('button', { name: /^Revoke the certificate/ }).click();
  await button(dialog(page), 'Revoke').click();
  await shows(sharing, 'No machines yet');
  await button(sharing, 'Stop sharing').click();
  await button(dialog(page), 'Stop sharing').click();
  await shows(sharing, 'Only this machine can connect');
  expect(await sigil.json('/_api/sharing')).toMatchObject({ urls: [], certificates: [] });
});

test('Back waits until a token that is shown once has been seen', async ({ page, sigil, open }) => {
  await open('inbox');
  await open('agents');
  await button(page, 'Add agent').click();
  await page.keyboard.type('ada\n');
  await shows(dialog(page), 'The token of ada');
  await page.goBack();
  const token = await copied(page, 'the token');
  expect((await sigil.ask('/_api/deploy', { token, body: { execute: 'return 1' } })).ok).toBe(true);
  await button(page, 'Done').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Inbox');
});

test('a new token is shown though the owner leaves before it comes', async ({ page, sigil, open }) => {
  await sigil.addAgent('ada');
  await open('agents');
  let release = () => {};
  const held = new Promise<void>((done) => (release = done));
  await page.route('**/rotate', (route) => held.then(() => route.continue()));
  await button(page, 'Rotate: ada').click();
  await button(dialog(page), 'Rotate').click();
  await open('inbox');
  release();
  await shows(dialog(page), 'The token of ada');
  await button(page, 'Done').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Inbox');
});
