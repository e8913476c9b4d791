/** Takes screenshots, and tests nothing. `scripts/screenshots` runs it. */

import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { button, editor, expect, field, link, test, type Sigil } from './support';
import { addSchedules } from './support/schedules';
import { addServer, stageServers, unruly } from './support/servers';
import { SETTINGS, Stage } from './support/stage';

const DOCS = join(import.meta.dirname, '../../docs/images');
const TOUR = join(import.meta.dirname, '../test-results/tour');

const SCREENS = [
  ...['', 'traffic', 'evictions', 'agents', 'grants', 'backends', 'settings', 'settings/general'],
  ...['capabilities', 'capabilities/new', 'capabilities/examples', 'capabilities/data', 'capabilities/trash'],
  ...['capabilities/databases', 'servers', 'schedules', 'inbox'],
  ...['models', 'models/pools', 'models/privacy', 'usage', 'breakers', 'breakers/targets', 'breakers/audit'],
];
const DETAILS = [
  ...['source', 'try', 'logs', 'schedule', 'access', 'versions'].map(
    (part) => `capabilities/claude-code--weather/${part}`,
  ),
  ...[
    'capabilities/codex--release/dependencies',
    'models/upstreams/gpu',
    'servers/notes',
    'servers/notes/settings',
  ],
];

const EXPENSES = `
  CREATE TABLE budgets (category TEXT PRIMARY KEY, cents INTEGER);
  CREATE TABLE expenses (id INTEGER PRIMARY KEY, day TEXT, category TEXT, cents INTEGER, note TEXT, receipt BLOB);
  CREATE VIEW totals AS SELECT category, sum(cents) FROM expenses GROUP BY category;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 214)
  INSERT INTO expenses SELECT
    i, date('2026-09-01', (i / 2) || ' days'), '["food", "travel", "books"]' ->> (i % 3), 250 + i * 7919 % 4800,
    '["Lunch", "Train to Bergen, with a seat booked for the way back", null, "Coffee", null, null]' ->> (i % 6),
    iif(i % 4 = 1, zeroblob(9000 + i * 7919 % 30000), NULL)
  FROM n`;

async function shoot(page: Page, path: string) {
  await expect(page.getByRole('status', { name: /^Loading / })).toHaveCount(0);
  await page.mouse.move(0, 0);
  // Editors and charts load on first use, and say nothing of it.
  await page.waitForTimeout(400);
  await page.screenshot({ path });
}

test.use({ settings: SETTINGS });

/** A console that has been at work for a while. The browser starts only after that. */
const staged = test.extend<{ worked: Sigil }>({
  worked: async ({ sigil, modelServer }, use) => {
    const stage = new Stage(sigil);
    await stage.furnish(modelServer);
    await stage.work(Number(process.env.SIGIL_STAGE_SECONDS ?? 780));
    await stage.breakThings();
    await use(sigil);
  },
});

staged('docs', async ({ worked, page, open }) => {
  async function picture(name: string, place: string, prepare?: () => Promise<unknown>) {
    await page.setViewportSize({ width: 1280, height: name === 'overview' ? 1020 : 760 });
    await open(place);
    await prepare?.();
    await shoot(page, join(DOCS, `${name}.png`));
  }

  await picture('overview', '');
  await picture('capabilities', 'capabilities');
  await picture('layers', 'breakers');
  await picture('models', 'models');
  await worked.run('codex--release?fail=1');
  await picture('traffic', 'traffic', () => link(page, 'codex--release').first().click());
  await picture('settings', 'settings?q=worker_pool.', () => field(page, 'User reserved').fill('90'));
});

test('databases for the docs', async ({ page, sigil, open }) => {
  await sigil.addAgent('claude-code');
  await sigil.fillDatabase('claude-code', EXPENSES);
  await page.setViewportSize({ width: 1280, height: 760 });
  await open('capabilities/databases');
  await page.getByRole('radio', { name: 'expenses' }).check();
  await shoot(page, join(DOCS, 'databases.png'));
});

test('schedules for the docs', async ({ page, sigil, open }) => {
  await addSchedules(sigil);
  await page.setViewportSize({ width: 1280, height: 760 });
  await open('schedules/claude-code--page-watch');
  await shoot(page, join(DOCS, 'schedules.png'));
});

test('servers for the docs', async ({ page, sigil, open, guardedServer }) => {
  await stageServers(sigil, guardedServer);
  await page.setViewportSize({ width: 1280, height: 760 });
  await open('servers');
  await shoot(page, join(DOCS, 'servers.png'));
});

test('tour', async ({ page, sigil, open, modelServer }) => {
  async function visit(state: string, place: string, prepare?: () => Promise<unknown>) {
    await open(place);
    await prepare?.();
    const name = join(TOUR, `${state}-${place.replace(/\?.*/, '').replaceAll('/', '-') || 'overview'}`);
    for (const [colorScheme, width, height] of [
      ['dark', 900, 600],
      ['light', 1280, 800],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height });
      await shoot(page, `${name}-${colorScheme}.png`);
    }
  }

  for (const place of SCREENS) await visit('empty', place);
  await visit('skipped', '', () => button(page, 'Skip').click());

  const stage = new Stage(sigil);
  await stage.furnish(modelServer);
  await stage.work(12);
  await stage.breakThings();
  await addSchedules(sigil);
  await addServer(sigil, 'notes', unruly('well'));
  await addServer(sigil, 'orders', unruly('dies'));
  await page.reload();
  for (const place of [...SCREENS, ...DETAILS]) await visit('busy', place);
  await visit('answered', 'capabilities/claude-code--weather/try', () => button(page, 'Send').click());
  await visit('opened', 'traffic?failures=true', () => page.locator('tbody tr').first().click());
  await visit('refused', 'capabilities/new', async () => {
    await editor(page, 'Code').fill('const total: number = ;');
    await button(page, 'Deploy').click();
    await expect(page.getByText('Not deployed')).toBeVisible();
  });
  await visit('wrong', 'settings?q=worker_pool.', () => field(page, 'Link TTL').fill('soon'));
  await visit('diff', 'settings?q=worker_pool.', async () => {
    await field(page, 'Link TTL').fill('1m');
    await button(page, 'Save…').click();
  });
  await page.keyboard.press('Escape');
  await button(page, 'Discard').click();
  await visit('selected', 'capabilities', async () => {
    await field(page, 'Select all').check();
    await button(page, 'Warm').click();
    await expect(button(page, 'Select these')).toBeVisible();
  });
  await visit('palette', '', async () => {
    await page.keyboard.press('Control+k');
    await page.keyboard.type('se');
  });
  await page.keyboard.press('Escape');

  sigil.config += '  local: [\n';
  await visit('invalid', '', () => expect(page.getByText('The configuration file is invalid')).toBeVisible());
  await sigil.stop();
  for (const place of ['', 'capabilities', 'traffic', 'agents', 'settings']) await visit('lost', place);
});
