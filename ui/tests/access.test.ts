import { Key } from 'selenium-webdriver';
import { expect, test } from 'vitest';
import { card, openConsole } from './support/window';

test("an agent's token is limited, rotated and revoked, and the agent is removed", async () => {
  const { home, window } = await openConsole();
  const { token: first } = (await home.json('/_api/agents', { body: { name: 'ada' } })) as { token: string };
  await home.deploy({ agent: 'ada', name: 'one', execute: 'return 1' });
  const callWith = async (token: string) => (await home.ask('/run/one', { token })).status;
  await window.goTo('Agents');

  await window.click('Invoke only: ada');
  await window.lacks('[role=switch][aria-checked=false]');
  expect((await home.ask('/_api/deploy', { token: first, body: { execute: 'return 2' } })).status).toBe(403);

  await window.click('Rotate: ada');
  await window.click('Rotate');
  await window.shows('dialog', 'The token of ada');
  // Escape must not lose a token that is shown only once.
  await window.press(Key.ESCAPE);
  const second = await window.copy('the token');
  await window.click('Done');
  expect([await callWith(first), await callWith(second)]).toEqual([401, 200]);

  await window.click('Revoke: ada');
  await window.click('Revoke');
  await window.shows('tbody', 'ada Revoked');
  expect(await callWith(second)).toBe(401);

  await window.click('Remove ada');
  await window.shows('dialog', 'cannot be restored: 1 capability');
  await window.click('Remove');
  await window.shows('main', 'No agents yet');
});

test('a bad name is explained in its dialog, and Escape gives the focus back', async () => {
  const { window } = await openConsole();
  await window.goTo('Agents');
  await window.click('Add agent');
  await window.fill('Name', `Ada Lovelace${Key.RETURN}`);
  await window.shows('dialog [role=alert]', 'ada-lovelace');

  await window.press(Key.ESCAPE);
  await window.lacks('dialog');
  await window.shows(':focus', /^Add agent$/);
});

test('a secret is set, refused, granted, replaced, revoked and deleted', async () => {
  const { home, window } = await openConsole();
  await window.goTo('Grants and secrets');
  await window.click('Add secret');
  await window.fill('Name', 'KEY');
  await window.fill('Value', `four${Key.RETURN}`);
  await window.shows(card('Secrets'), /not in a keychain.*KEY Nobody/);

  await home.json('/_api/agents', { body: { name: 'ada' } });
  await home.deploy({
    agent: 'ada',
    name: 'measure',
    bindings: ['SECRET:KEY'],
    execute: 'return env.KEY.length',
  });
  await window.click('Refuse');
  await window.shows(card('Requests'), 'Refused');
  await window.click('Approve');
  await window.shows(card('Granted'), 'SECRET:KEY');
  expect(await home.json('/run/ada--measure')).toBe(4);

  await window.click('Replace KEY');
  await window.fill('Value', `eleven long${Key.RETURN}`);
  await window.lacks('dialog');
  expect(await home.json('/run/ada--measure')).toBe(11);

  await window.click('Revoke SECRET:KEY from ada--measure');
  await window.click('Revoke');
  await window.shows(card('Granted'), 'Nothing has been granted');
  expect((await home.ask('/run/ada--measure')).status).toBe(403);

  await window.click('Delete KEY');
  await window.click('Delete');
  await window.shows(card('Secrets'), 'No secrets yet');
});
