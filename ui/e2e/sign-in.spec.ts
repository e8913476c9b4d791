import { button, card, expect, expectAccessible, field, test } from './support';

test('a link signs a tab in once, and leaves the address bar', async ({ page, sigil }) => {
  const link = await sigil.link();
  await page.goto(link);
  await expect(card(page, 'Slots')).toContainText('0 of 440 in use');
  expect(page.url()).toBe(`${sigil.url}/_console/`);

  await page.reload();
  await sigil.deploy({ name: 'live', execute: 'return 1' });
  await expect(card(page, 'Slots')).toContainText('1 of 440 in use');

  await page.evaluate(() => sessionStorage.clear());
  await page.goto(link);
  await expect(page.getByRole('alert')).toContainText('used already');
  await expectAccessible(page);
});

test("the owner's token signs in and is not kept, and an agent's is refused", async ({ page, sigil }) => {
  const signIn = async (token: string) => {
    await field(page, 'Or paste the owner’s token').fill(token);
    await button(page, 'Sign in').click();
  };
  await page.goto(`${sigil.url}/_console/`);

  await signIn(await sigil.addAgent('ada'));
  await expect(page.getByRole('alert')).toContainText('not the owner’s token');
  await signIn(sigil.ownerToken);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Overview');
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(
    sigil.ownerToken,
  );
});

test('a lost connection is shown, and is tried again until the port answers', async ({
  page,
  sigil,
  open,
}) => {
  await open();
  await expect(card(page, 'Slots')).toContainText('0 of 440 in use');

  await sigil.stop();
  await expect(page.getByText('The connection is lost')).toBeVisible();
  await expect(card(page, 'Slots')).toContainText('0 of 440 in use');
  await expectAccessible(page);

  await sigil.start();
  await expect(page.getByText('This sign-in has ended')).toBeVisible();
});

test('a status that cannot be read is not shown as a connection under way', async ({ page, open }) => {
  await page.route('**/_api/status', (route) => route.fulfill({ status: 500 }));
  await open();
  await expect(page.getByRole('complementary')).toContainText('The status is unknown');
});
