import { expect, expectAccessible, field, shows, test } from './support';

test.use({ settings: 'local: { slots: 1 }' });

test('the timeline says who left, for whom, why, and what the page-in cost', async ({
  page,
  sigil,
  open,
}) => {
  await open('evictions');
  await shows(page.getByRole('main'), 'Nothing has been evicted');
  await expectAccessible(page);

  const lines = page.getByRole('row').filter({ has: page.locator('time') });
  await sigil.deploy({ name: 'a', execute: 'return 1' });
  await sigil.deploy({ name: 'b', execute: 'return 2' });
  await shows(lines, /owner--a owner--b Its slot was needed for a deploy .*\d m?s$/);
  await sigil.run('a');
  await shows(lines, /owner--b owner--a Its slot was needed for a call .*\d m?s$/);
  await expect
    .poll(async () => (await sigil.ask('/_api/evict', { body: { capability: 'a' } })).ok)
    .toBe(true);
  await shows(lines, /owner--a – Evicted by hand –$/);
  await expect(lines).toHaveCount(4);
  await expectAccessible(page);

  await page.getByRole('radio', { name: 'Evictions' }).check();
  await expect(lines).toHaveCount(3);
  await shows(lines.last(), /for a deploy .*\d m?s$/);
  await field(page, 'Page-ins').check();
  await shows(lines.last(), /– owner--a It was deployed/);
});
