import type { Page } from '@playwright/test';
import {
  button,
  dialog,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
  told,
  type Sigil,
} from './support';

/** The list holds 200 rows at a time, so this many make it read again. `SIGIL_ROWS=10000` is the full size. */
const ROWS = Number(process.env.SIGIL_ROWS ?? 320);

const grid = (page: Page) => page.getByRole('grid', { name: 'Capabilities' });
const rows = (page: Page) => grid(page).locator('tbody [aria-rowindex]');
const named = (number: number) => `tool-${String(number).padStart(5, '0')}`;
const names = async (sigil: Sigil, query = '') => {
  const { items } = await sigil.json<{ items: { capability: string }[] }>(`/_api/capabilities?${query}`);
  return items.map(({ capability }) => capability.replace('owner--', '')).join(' ');
};

test('a long list draws only what is in sight, and the keyboard reaches all of it', async ({
  page,
  sigil,
  open,
}) => {
  test.setTimeout(180_000 + ROWS * 100);
  await sigil.deployMany(ROWS, (index) => named(index + 1));
  await open('capabilities');
  await expect(grid(page)).toHaveAttribute('aria-rowcount', String(ROWS + 1));
  await button(page, 'Capability').click();
  await shows(rows(page), named(1));
  await expectAccessible(page);

  await grid(page).press('End');
  await expect(link(page, `owner--${named(ROWS)}`)).toBeInViewport();
  expect(await rows(page).count()).toBeLessThan(40);
  await page.keyboard.press('Shift+ArrowUp');
  await shows(page.getByRole('group', { name: 'Selection' }), /^2 selected/);
  await page.keyboard.press('Control+a');
  await shows(page.getByRole('group', { name: 'Selection' }), `${ROWS.toLocaleString('en')} selected`);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(`owner--${named(ROWS - 1)}`);

  await page.goBack();
  await expect(link(page, `owner--${named(ROWS - 1)}`)).toBeInViewport();
  await grid(page)
    .locator('..')
    .evaluate((scroller) => scroller.scrollTo(0, 40 * 150));
  await expect(link(page, `owner--${named(151)}`)).toBeInViewport();

  await page.keyboard.type('/tool-00007');
  await shows(grid(page).locator('tbody'), /^owner--tool-00007 Normal [^-]*$/);
});

test('the list is sorted and filtered, and falls back to ranked search', async ({ page, sigil, open }) => {
  await open('capabilities');
  await shows(page.getByRole('main'), 'No capabilities yet');
  await sigil.addAgent('ada');
  await sigil.deploy({
    name: 'resize',
    description: 'Scales an image',
    type: 'ephemeral',
    execute: 'return 1',
  });
  await sigil.deploy({ name: 'ocr', agent: 'ada', execute: 'return 1' });
  await sigil.run('resize');
  await shows(grid(page), /ada--ocr.*owner--resize Expires in/);

  await button(page, 'Calls').click();
  await shows(grid(page), /owner--resize.*ada--ocr/);
  await expect(page.getByRole('columnheader', { name: 'Calls' })).toHaveAttribute('aria-sort', 'descending');
  await button(page, 'Evict ada--ocr').click();
  await field(page, 'State').selectOption('Paged out');
  await expect(rows(page)).toHaveText([/ada--ocr/]);
  await field(page, 'Type').selectOption('Ephemeral');
  await button(page, 'Show all').click();
  await field(page, 'Agent').selectOption('owner');
  await expect(rows(page)).toHaveText([/owner--resize/]);

  await field(page, 'Select all').check();
  await field(page, 'Search capabilities').fill('scaling images');
  await shows(page.getByRole('main'), /These come closest.*owner--resize/);
  await expect(page.getByRole('group', { name: 'Selection' })).toBeHidden();
});

test('many are evicted and warmed at once, and those that fail are named', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'a', execute: 'return 1' });
  await sigil.deploy({ name: 'b', execute: 'return 1' });
  await sigil.deploy({ name: 'keyed', bindings: ['SECRET:UNSET'], execute: 'return 1' });
  await open('capabilities');

  await field(page, 'Select all').check();
  await button(page, 'Evict').click();
  await told(page, 'Evicted 2 of 3 capabilities. 1 was paged out already.');
  expect(await names(sigil, 'deployed=true')).toBe('');

  await button(page, 'Warm').click();
  await shows(page.getByRole('alert'), 'Warmed 2 of 3 capabilities. 1 failed.');
  await shows(page.getByRole('list', { name: 'Failures' }), /^owner--keyed It lacks a grant/);
  expect(await names(sigil, 'deployed=true')).toBe('a b');
  await expectAccessible(page);
});

test('many are removed with one yes, spare what others need, and come back with Undo', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'base', execute: 'return 1' });
  await sigil.deploy({ name: 'shared', execute: 'return 1' });
  await sigil.deploy({ name: 'top', requires: ['base'], execute: 'return deps.base()' });
  await sigil.deploy({ name: 'user', requires: ['shared'], execute: 'return 1' });
  await open('capabilities');
  await button(page, 'Capability').click();
  await shows(rows(page), 'owner--base');

  await field(page, 'Select owner--base').click();
  await field(page, 'Select owner--top').click({ modifiers: ['Shift'] });
  await shows(page.getByRole('group', { name: 'Selection' }), '3 selected');
  await button(page, 'Remove…').click();
  await shows(dialog(page), /Remove 3 capabilities\?.*owner--base, owner--shared, owner--top/);
  await button(dialog(page), 'Remove').click();
  await button(page, 'Undo').focus();
  await shows(page.getByRole('list', { name: 'Failures' }), 'owner--shared is required by owner--user');
  expect(await names(sigil)).toBe('shared user');

  await button(page, 'Undo').click();
  await told(page, 'Restored 2 capabilities.');
  expect(await sigil.json('/run/top')).toBe(1);

  await button(page, 'Remove…').click();
  await button(dialog(page), 'Remove').click();
  await button(page, 'Remove anyway…').click();
  await shows(dialog(page), 'so will the capabilities that require them');
  await button(dialog(page), 'Remove').click();
  await expect.poll(() => names(sigil)).toBe('base top user');
});

test('a forced removal of two, of which one needs the other, is undone whole', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.deploy({ name: 'base', execute: 'return 1' });
  await sigil.deploy({ name: 'middle', requires: ['base'], execute: 'return deps.base()' });
  await sigil.deploy({ name: 'top', requires: ['middle'], execute: 'return deps.middle()' });
  await open('capabilities');
  await field(page, 'Select owner--base').click();
  await field(page, 'Select owner--middle').click();
  await button(page, 'Remove…').click();
  await button(dialog(page), 'Remove').click();
  await button(page, 'Remove anyway…').click();
  await button(dialog(page), 'Remove').click();
  await button(page, 'Undo').click();
  await told(page, 'Restored 2 capabilities.');
  expect(await sigil.json('/run/top')).toBe(1);
});

test('the selection shrinks with Shift, and follows what a filter hides', async ({ page, sigil, open }) => {
  for (const name of ['c', 'b', 'a']) await sigil.deploy({ name, execute: 'return 1' });
  await open('capabilities');
  const selection = page.getByRole('group', { name: 'Selection' });
  await grid(page).press('Shift+End');
  await shows(selection, /^3 selected/);
  await page.keyboard.press('Shift+ArrowUp');
  await shows(selection, /^2 selected/);

  await field(page, 'State').selectOption('Resident');
  await expect(selection).toBeHidden();
  await field(page, 'Select all').check();
  await sigil.json('/_api/evict', { body: { capability: 'owner--a' } });
  await shows(selection, /^2 selected/);
  await button(page, 'Evict').click();
  await told(page, 'Evicted 2 capabilities.');
  await expect(selection).toBeHidden();

  await sigil.run('a');
  await expect(rows(page)).toHaveText([/owner--a/]);
  await field(page, 'Select all').check();
  await button(page, 'Remove…').click();
  await shows(dialog(page), 'Remove 1 capability? Calls to owner--a will');
});

test('the cursor stays on its capability while calls reorder the list, and after a look at it', async ({
  page,
  sigil,
  open,
}) => {
  for (const name of ['a', 'b', 'c']) await sigil.deploy({ name, execute: 'return 1' });
  await open('capabilities');
  await button(page, 'Calls').click();
  await shows(grid(page), /owner--a.*owner--b.*owner--c/);
  await grid(page).press('ArrowDown');
  const cursor = grid(page).locator('.cursor');
  await shows(cursor, 'owner--b');

  for (const name of ['c', 'c']) await sigil.run(name);
  await shows(grid(page), /owner--c.*owner--a.*owner--b/);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('owner--b');
  await page.goBack();
  await shows(cursor, 'owner--b');
});

test('long names that differ at the end are told apart in the smallest window', async ({
  page,
  sigil,
  open,
}) => {
  const agent = 'a-long-named-agent-1';
  await sigil.addAgent(agent);
  for (const end of ['europe', 'africa'])
    await sigil.deploy({
      agent,
      name: `monthly-revenue-summary-report-${end}`,
      public: true,
      execute: 'return 1',
    });
  await page.setViewportSize({ width: 900, height: 600 });
  await open('capabilities');
  for (const end of ['europe', 'africa']) {
    const name = link(page, `${agent}--monthly-revenue-summary-report-${end}`);
    await expect(name.getByText(end)).toBeInViewport({ ratio: 0.99 });
  }
  await expectAccessible(page);
});
