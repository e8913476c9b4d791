import { button, dialog, expect, expectAccessible, field, shows, test, told } from './support';

test('the palette goes to screens and capabilities, and acts, by keyboard alone', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'resize', description: 'Scales an image', execute: 'return 1' });
  await sigil.deploy({ name: 'resize-all', execute: 'return 1' });
  await open();
  const heading = page.getByRole('heading', { level: 1 });
  const command = async (text: string) => {
    await page.keyboard.press('Control+k');
    await page.keyboard.type(text);
    await page.keyboard.press('Enter');
    await expect(field(page, 'Command')).toBeHidden();
  };

  await command('secrets');
  await expect(heading).toHaveText('Grants and secrets');
  await command('cron');
  await expect(heading).toHaveText('Schedules');
  await command('notifications');
  await expect(heading).toHaveText('Inbox');
  await command('image');
  await expect(heading).toHaveText('owner--resize');
  await command('logs');
  await expect(page).toHaveURL(/owner--resize\/logs$/);

  await command('overview');
  await command('evict resize');
  await told(page, 'Evicted owner--resize.');
  expect(await sigil.json('/_api/slots')).toMatchObject({ items: [{ capability: 'owner--resize-all' }] });
  await command('remove all');
  await shows(dialog(page), 'Remove owner--resize-all?');
  await page.keyboard.press('Escape');

  await command('dark');
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
});

test('arrows move through it, and Escape gives the focus back', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'model-list', execute: 'return 1' });
  await open();
  await button(page, 'Search').click();
  await page.keyboard.type('model');
  await expect(page.getByRole('option', { name: 'owner--model-list' })).toBeVisible();
  await expectAccessible(page);

  await page.keyboard.press('ArrowUp');
  await shows(page.getByRole('listbox').getByRole('option', { selected: true }), 'Search settings model');
  await page.keyboard.press('Escape');
  await expect(button(page, 'Search')).toBeFocused();
});

test('an action goes by names alone, and an exact one wins', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'hello', execute: 'return 1' });
  await sigil.deploy({ name: 'hello-world', description: 'Needs no key', execute: 'return 1' });
  await open('capabilities/owner--hello-world');
  const command = async (text: string) => {
    await page.keyboard.press('Control+k');
    await page.keyboard.type(`${text}\n`);
    await expect(field(page, 'Command')).toBeHidden();
  };

  await command('evict hello');
  await told(page, 'Evicted owner--hello.');
  await command('evict hello');
  await told(page, 'Nothing changed: owner--hello was paged out already.');
  await command('evict key');
  await expect(field(page, 'Search capabilities')).toHaveValue('evict key');
  expect(await sigil.json('/_api/slots')).toMatchObject({ items: [{ capability: 'owner--hello-world' }] });
});
