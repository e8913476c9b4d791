/** What holds on every screen: one action for one gesture, an honest Cancel, toasts and the focus. */

import type { Page } from '@playwright/test';
import { button, dialog, expect, expectAccessible, field, link, shows, test, told } from './support';

/** The second half of a double click, on whatever is under the pointer by now. */
async function clickAgain(page: Page) {
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

test('the second click of a double click does nothing to the row that has moved under it', async ({
  page,
  sigil,
  open,
}) => {
  for (const name of ['a', 'b', 'c']) await sigil.deploy({ name, execute: 'return 1' });
  await open('capabilities');
  await field(page, 'State').selectOption('Resident');
  const posts: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && posts.push(new URL(request.url()).pathname));

  await button(page, 'Evict owner--c').click();
  await expect(link(page, 'owner--c')).toBeHidden();
  await clickAgain(page);

  await link(page, 'Trash').click();
  for (const name of ['a', 'b'])
    await sigil.json('/_api/remove', { method: 'DELETE', body: { capability: name } });
  const restores = page.getByRole('button', { name: /^Restore/ });
  await expect(restores).toHaveCount(2);
  await restores.first().click();
  await expect(restores).toHaveCount(1);
  await clickAgain(page);

  await link(page, 'Deployed').click();
  await expect(page.getByRole('grid')).toBeVisible();
  expect(posts).toEqual(['/_api/evict', '/_api/restore']);
});

test('Cancel and Escape are off while a dialog works, and a second Enter sends nothing', async ({
  page,
  open,
}) => {
  await open('agents');
  let release: () => void = () => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  let sent = 0;
  await page.route('**/_api/agents', async (route) => {
    if (route.request().method() === 'POST' && ++sent) await released;
    await route.continue();
  });

  await button(page, 'Add agent').click();
  await page.keyboard.type('ada\n\n');
  await expect(button(dialog(page), 'Cancel')).toBeDisabled();
  await page.keyboard.press('Escape');
  await page.keyboard.press('Escape');
  await shows(dialog(page), 'Add an agent');
  release();
  await shows(dialog(page), 'The token of ada');
  expect(sent).toBe(1);
});

test('an error covers nothing, offers its remedy, and ends with the next action or screen', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'spare', execute: 'return 1' });
  await sigil.deploy({ name: 'plain', execute: 'return 1' });
  await sigil.deploy({ name: 'keyed', bindings: ['SECRET:UNSET'], execute: 'return 1' });
  await page.setViewportSize({ width: 900, height: 600 });
  await open('capabilities/owner--spare');
  await button(page, 'Remove owner--spare').click();
  await button(dialog(page), 'Remove').click();
  await button(page, 'Undo').hover();

  const error = page.locator('.toast[data-tone="bad"]');
  const command = async (text: string) => {
    await page.keyboard.press('Control+k');
    await page.keyboard.type(`${text}\n`);
  };
  await command('warm keyed');
  await shows(error, /waits for the owner to approve SECRET:UNSET\. Review grants$/);
  const [main, first] = [
    await page.getByRole('main').boundingBox(),
    await page.locator('.staying').first().boundingBox(),
  ];
  expect(first?.y).toBeGreaterThanOrEqual((main?.y ?? NaN) + (main?.height ?? NaN));
  await expect(error).toBeInViewport({ ratio: 1 });
  await expect(button(page, 'Undo')).toBeInViewport({ ratio: 1 });
  await expectAccessible(page);

  await command('warm plain');
  await told(page, 'Nothing changed: owner--plain was resident already.');
  await expect(error).toBeHidden();

  await command('warm keyed');
  await expect(error).toBeVisible();
  await open('inbox');
  await expect(error).toBeHidden();

  await command('warm keyed');
  await button(error, 'Review grants').click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Grants and secrets');
});

test('the focus stays near a row or a button that goes, and a held Enter acts once', async ({
  page,
  sigil,
  open,
}) => {
  for (const name of ['a', 'b']) await sigil.deploy({ name, execute: 'return 1' });
  await open('capabilities');
  await field(page, 'State').selectOption('Resident');
  await button(page, 'Evict owner--b').press('Enter');
  await expect(page.getByRole('grid')).toBeFocused();
  // A second `down` is a repeat.
  await field(page, 'Search capabilities').focus();
  await page.keyboard.down('Enter');
  await button(page, 'Evict owner--a').focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');

  await sigil.addAgent('ada');
  await open('agents');
  await button(page, 'Revoke: ada').press('Enter');
  await button(dialog(page), 'Revoke').press('Enter');
  await expect(button(page, 'Revoke: ada')).toBeHidden();
  await page.keyboard.press('Tab');
  await expect(button(page, 'New token: ada')).toBeFocused();

  for (const name of ['ONE', 'TWO'])
    await sigil.json(`/_api/secrets/${name}`, { method: 'PUT', body: { value: 'x' } });
  await open('grants');
  await button(page, 'Delete ONE').press('Enter');
  await button(dialog(page), 'Delete').press('Enter');
  await expect(page.getByRole('row', { name: /^TWO/ })).toBeFocused();
  expect(await sigil.json('/_api/slots')).toMatchObject({ items: [{ capability: 'owner--a' }] });

  await button(page, 'Add secret').click();
  await open('inbox');
  await expect(page.getByRole('heading', { name: 'Inbox' })).toBeFocused();
});
