/** What a spec imports. Each test gets a real `sigil serve`, and fails on a page error or a CSP violation. */

import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { startDouble, type Double } from './cloudflare';
import { startModelServer, type ModelServer } from './models';
import { startRegistry, type Registry } from './npm';
import { startGuardedServer } from './servers';
import { Sigil } from './sigil';

export { expect };
export { expectAccessible } from './axe';
export type { Sigil };

interface Fixtures {
  /** YAML, as it would stand below `sigil:`. Set it with `test.use`. */
  settings: string;
  sigil: Sigil;
  /** Signs in, the first time, and goes to a place such as `capabilities/new`. */
  open: (place?: string) => Promise<void>;
  /** Starts a model server, which ends with the test. */
  modelServer: (key?: string) => Promise<ModelServer>;
  /** The double, which `sigil` takes for Cloudflare. No account is connected yet. */
  cloudflare: Double;
  /** An npm registry with no packages yet, which `sigil` takes its packages from. */
  npm: Registry;
  /** The URL of a remote MCP server that asks for a sign-in. */
  guardedServer: string;
}

export const test = base.extend<Fixtures>({
  settings: ['', { option: true }],

  sigil: async ({ settings }, use, info) => {
    const sigil = new Sigil(settings);
    try {
      await sigil.start();
      await use(sigil);
      if (info.status !== info.expectedStatus) await info.attach('sigil serve', { body: sigil.log });
    } finally {
      await sigil.remove();
    }
  },

  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    await page.exposeFunction('reportViolation', (what: string) => faults.push(`CSP violation: ${what}`));
    await page.addInitScript(() => {
      const { reportViolation } = window as unknown as { reportViolation: (what: string) => void };
      addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
        reportViolation(`${violatedDirective} ${blockedURI}`),
      );
    });
    await page.addInitScript(() => {
      const said = new Set<string>();
      Object.assign(window, { said });
      new MutationObserver(() => {
        for (const toast of document.querySelectorAll('.toast p')) said.add(toast.textContent.trim());
      }).observe(document, { childList: true, subtree: true });
    });
    await use(page);
    expect(faults).toEqual([]);
    await expect(page.getByText('This screen has a bug')).toHaveCount(0);
  },

  open: async ({ page, sigil }, use) => {
    await use(async (place = '') => {
      if (!page.url().startsWith(sigil.url)) {
        await page.goto(await sigil.link());
        await expect(page.getByRole('navigation', { name: 'Screens' })).toBeVisible();
      }
      await page.evaluate((hash) => void (location.hash = hash), `#/${place}`);
    });
  },

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  modelServer: async ({}, use) => {
    const servers: ModelServer[] = [];
    await use(async (key) => {
      const server = await startModelServer(key);
      servers.push(server);
      return server;
    });
    for (const server of servers) server.close();
  },

  // eslint-disable-next-line no-empty-pattern -- As above.
  guardedServer: async ({}, use) => {
    const { url, close } = await startGuardedServer();
    await use(url);
    close();
  },

  cloudflare: async ({ sigil }, use) => {
    const double = await startDouble();
    try {
      await sigil.json('/_api/config', { method: 'PATCH', body: { set: double.settings } });
      await use(double);
    } finally {
      double.close();
    }
  },

  npm: async ({ sigil }, use) => {
    const registry = await startRegistry();
    try {
      await sigil.json('/_api/config', {
        method: 'PATCH',
        body: { set: { 'packages.registry': registry.url } },
      });
      await use(registry);
    } finally {
      registry.close();
    }
  },
});

type Scope = Page | Locator;

export const card = (scope: Scope, name: string) => scope.getByRole('region', { name, exact: true });
export const button = (scope: Scope, name: string) => scope.getByRole('button', { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole('link', { name, exact: true });
export const field = (scope: Scope, name: string) => scope.getByLabel(name, { exact: true });

/** A code editor. `fill` replaces its text. */
export const editor = (scope: Scope, name: string) => scope.getByRole('textbox', { name, exact: true });

export const dialog = (page: Page) => page.locator('dialog[open]');

/** Waits until the first match shows this, read as a person would: with one space between any two parts. */
export async function shows(place: Locator, wanted: string | RegExp): Promise<void> {
  await expect
    .poll(async () => (await place.first().innerText()).replace(/\s+/g, ' ').trim())
    .toMatch(wanted);
}

/** Waits for a toast. Good news leaves by itself, so this looks at all that the page has said. */
export async function told(page: Page, wanted: string): Promise<void> {
  const said = () => page.evaluate(() => [...(window as unknown as { said: Set<string> }).said].join('\n'));
  await expect.poll(said).toContain(wanted);
}

/** Presses the copy button for `what`, as in "the token", and gives what it copied. */
export async function copied(page: Page, what: string): Promise<string> {
  await page.evaluate(() => navigator.clipboard.writeText(''));
  await button(page, `Copy ${what}`).click();
  const read = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(read).not.toBe('');
  return read();
}
