import { button, card, copied, dialog, expect, expectAccessible, field, link, shows, test } from './support';

test.use({ settings: 'agents: { deploy_cooldown: 0s }' });

test('a capability is shared by a switch, and its grants are approved for that on the spot', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.addAgent('ada');
  const token = await sigil.addAgent('bob');
  const bindings = ['SECRET:KEY@api.example.test'];
  await sigil.deploy({ agent: 'ada', name: 'ask', bindings, execute: 'return 1' });
  await sigil.json('/_api/grants/approve', {
    body: { capability: 'ada--ask', version: 1, secrets: { KEY: 'hush' } },
  });

  await open('capabilities/ada--ask');
  await link(page, 'Only ada').click();
  const sharing = page.getByRole('switch', { name: 'Share with your other agents' });
  await sharing.click();
  await shows(card(page, 'Request'), 'For every agent’s calls');
  await expect(sharing).not.toBeChecked();
  expect(await sigil.run('ada--ask', { token })).toBe(404);
  await expectAccessible(page);

  await button(page, 'Approve').click();
  await expect(sharing).toBeChecked();
  expect(await sigil.run('ada--ask', { token })).toBe(200);
  await sharing.dblclick({ delay: 150 });
  await expect(sharing).not.toBeChecked();
  expect(await sigil.run('ada--ask', { token })).toBe(404);
});

test('a description and tags are changed in place, and nothing else is', async ({ page, sigil, open }) => {
  const rest = { type: 'persistent', public: true, execute: 'return 1' };
  await sigil.deploy({ name: 'one', description: 'Old', tags: ['a'], ...rest });
  await open('capabilities/owner--one');
  const pencil = button(page, 'Change the description and tags');
  await pencil.click();
  await expect(field(page, 'Description')).toBeFocused();
  await field(page, 'Description').fill('Gives one');
  await sigil.run('one');
  await shows(card(page, 'About'), 'Calls 1');
  await expectAccessible(page);
  await field(page, 'Tags').fill('maths, small');
  await page.keyboard.press('Enter');
  await shows(card(page, 'About'), /^About Gives one .*Tags maths small/);
  await expect(pencil).toBeFocused();

  await pencil.click();
  await field(page, 'Description').fill('');
  await field(page, 'Tags').fill('');
  await button(page, 'Save').click();
  await expect(card(page, 'Version 3')).toBeVisible();
  expect(await sigil.json('/_api/inspect/one')).toMatchObject({ description: '', tags: [], ...rest });
});

test('a hook is made, shown once, called, replaced and revoked', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'paid', execute: 'if (input.fail) throw new Error("No"); return 1' });
  const status = async (url: string) => (await fetch(url)).status;
  await open('capabilities/owner--paid/access');
  await button(page, 'Make a hook').dblclick({ delay: 150 });
  const first = await copied(page, 'the hook’s URL');
  await shows(dialog(page), 'tunnel');
  await expectAccessible(page);
  await button(page, 'Done').click();
  await expect(page.locator('body')).not.toContainText(new URL(first).pathname);
  expect(await status(first)).toBe(200);

  await button(page, 'Replace').click();
  await button(dialog(page), 'Replace').click();
  const second = await copied(page, 'the hook’s URL');
  await button(page, 'Done').click();
  expect([await status(first), await status(`${second}?fail=1`)]).toEqual([404, 500]);

  await open('breakers/targets');
  const breaker = page.getByRole('listitem', { name: 'owner--paid for its hook' });
  await link(breaker, 'See the calls').click();
  await shows(page.getByRole('table', { name: 'Calls' }), /500 .*owner--paid Hook/);

  await open('capabilities/owner--paid/access');
  await button(page, 'Revoke').click();
  await button(dialog(page), 'Revoke').click();
  await expect(button(page, 'Make a hook')).toBeVisible();
  expect(await status(second)).toBe(404);
});
