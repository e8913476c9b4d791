import { expect, type Page } from '@playwright/test';

/** Holds back the page's requests to `url`, until the function that it gives is called. */
export async function park(page: Page, url: string | RegExp): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.fallback()));
  return release;
}

/** Presses a dialog's `verb`, and sees that nothing closes the dialog while its request to `url` is under way. */
export async function seeThrough(page: Page, verb: string, url: string): Promise<void> {
  const dialog = page.getByRole('dialog');
  const release = await park(page, url);
  await dialog.getByRole('button', { name: verb, exact: true }).click();
  await expect(dialog.getByRole('button', { name: 'Cancel' })).toBeDisabled();
  await page.keyboard.press('Escape');
  await expect(dialog).toBeVisible();
  release();
}
