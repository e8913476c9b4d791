import type { Page } from '@playwright/test';
import { button, card, dialog, expect, expectAccessible, field, link, shows, test, told } from './support';
import { ACCOUNT_ID, TOKEN } from './support/cloudflare';

/** Due only on a leap day, so that no run comes of itself during a test. */
const RARE = '17 3 29 2 *';
const OTHER = '43 4 29 2 *';

const row = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });
const runs = (page: Page) => page.getByRole('table', { name: 'Runs' }).locator('tbody tr');

test('a schedule is run once by a double click, leads to its call and logs, and is paused', async ({
  page,
  sigil,
  open,
}) => {
  await open('schedules');
  await shows(page.getByRole('main'), 'Nothing runs by itself yet');
  await expectAccessible(page);

  const execute = 'console.log("for", input.who); return { greeted: input.who }';
  await sigil.deploy({ name: 'greet', execute, schedule: { cron: RARE, input: { who: 'Ada' } } });
  const greet = row(page, 'owner--greet');
  await shows(greet, /^Active owner--greet .*03:17.* Next run in .* No runs here yet/);

  await button(page, 'Run now: owner--greet').dblclick({ delay: 150 });
  await told(page, 'Ran owner--greet in');
  await shows(runs(page), 'Succeeded By hand 1 {"greeted":"Ada"}');
  await runs(page).locator('summary').click();
  await shows(runs(page), /Version 1 ended with status 200\..* \{ "greeted": "Ada" \}/);
  await expectAccessible(page);

  await button(page, 'Pause owner--greet').dblclick({ delay: 150 });
  await shows(greet, /^Paused .*No next run/);
  await sigil.run('greet?who=Bob');
  await link(runs(page), 'Logs').click();
  await shows(page.getByRole('log'), /^\S+ v1 info for Ada$/);
  await expectAccessible(page);
  await link(page, 'Show all entries').click();
  await shows(page.getByRole('log'), 'for Bob');

  await link(page, 'Schedules').click();
  await button(page, 'Resume owner--greet').click();
  await shows(greet, /^Active/);
  await expect(runs(page)).toHaveCount(1);
  await link(runs(page), 'Call').click();
  await shows(page.getByRole('table', { name: 'Calls' }), 'owner--greet Schedule');
  await link(page, 'owner--greet').click();
  await shows(card(page, 'Call'), 'Started by Its schedule');
});

test('an agent’s schedule is approved where it waits, and its grant is revoked', async ({
  page,
  sigil,
  open,
}) => {
  const token = await sigil.addAgent('ada');
  await sigil.deploy({ agent: 'ada', name: 'first', execute: 'return 1', schedule: OTHER });
  await sigil.json('/_api/deploy', { token, body: { name: 'second', execute: 'return 2', schedule: RARE } });
  await open('schedules/ada--first');
  await shows(row(page, 'ada--second'), /^Waiting/);
  await link(page, 'Review the request of ada--second').click();
  await shows(card(page, 'Request'), `SCHEDULE:${RARE} Runs by itself`);
  await expectAccessible(page);
  await button(page, 'Approve').click();
  await shows(row(page, 'ada--second'), /^Active/);
  await expect(card(page, 'Request')).toBeHidden();

  await open('grants');
  await shows(card(page, 'Granted'), /SCHEDULE:17 3 29 2 \* .*03:17.* ada--second/);
  await button(page, `Revoke SCHEDULE:${RARE} from ada--second`).click();
  await button(dialog(page), 'Revoke').click();
  await open('schedules');
  await shows(row(page, 'ada--second'), /^Waiting/);
});

test('a schedule is set, kept by an edit, compared, changed and removed', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'tick', description: 'Ticks', execute: 'return 1', bindings: ['NOTIFY'] });
  await open('capabilities/owner--tick/schedule');
  await button(page, 'Set a schedule…').click();
  await field(page, 'Cron expression').fill('every day');
  await button(page, 'Save').click();
  await expect(dialog(page).getByRole('alert')).toBeVisible();
  await expectAccessible(page);

  await field(page, 'Cron expression').fill(RARE);
  await field(page, 'Time zone').fill('Europe/Berlin');
  await field(page, 'Input of each run').fill('{"n": 1}');
  await page.getByLabel('Skip missed runs').check();
  await button(page, 'Save').click();
  await shows(card(page, 'Schedule'), /Active .*Europe\/Berlin.* skips missed runs · with \{"n":1\}/);
  await expectAccessible(page);

  await link(page, 'Edit').click();
  await expect(field(page, 'Time zone')).toHaveValue('Europe/Berlin');
  await field(page, 'Cron expression').fill(OTHER);
  await button(page, 'Deploy').click();
  await link(page, 'Versions').click();
  await shows(card(page, 'Changes in version 3'), /Schedule .*− cron: 17 3 29 2 \* .*\+ cron: 43 4 29 2 \*/);
  expect(await sigil.json('/_api/inspect/tick')).toMatchObject({
    description: 'Ticks',
    bindings: ['NOTIFY'],
    schedule: { cron: OTHER, timezone: 'Europe/Berlin', input: { n: 1 }, missed: 'skip' },
  });

  await link(page, 'Schedule').click();
  await button(page, 'Change the schedule').click();
  await field(page, 'Time zone').fill('Asia/Tokyo');
  await button(page, 'Save').click();
  await shows(card(page, 'Schedule'), /04:43.*Asia\/Tokyo/);
  await button(page, 'Remove the schedule').click();
  await button(dialog(page), 'Remove').click();
  await shows(card(page, 'Schedule'), 'It runs only when it is called');
  expect(await sigil.json('/_api/schedules')).toEqual({ items: [] });
  expect(await sigil.json('/run/tick')).toBe(1);
});

test('running a schedule chooses it', async ({ page, sigil, open }) => {
  await sigil.deploy({ name: 'first', execute: 'return "one"', schedule: RARE });
  await sigil.deploy({ name: 'second', execute: 'return "two"', schedule: OTHER });
  await open('schedules/owner--first');
  await expect(card(page, 'Runs of owner--first')).toBeVisible();
  await button(page, 'Run now: owner--second').click();
  await shows(card(page, 'Runs of owner--second'), /Succeeded By hand 1 .*two/);
});

test('a new capability is the owner’s, and emptying its schedule in the editor removes that', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.addAgent('ada');
  await open('capabilities/new');
  await expect(field(page, 'Agent').getByRole('option')).toHaveCount(2);
  await expect(field(page, 'Agent')).toHaveValue('owner');
  await field(page, 'Name').fill('tick');
  await field(page, 'Bindings').fill('KV:ROTA NOTIFY');
  await field(page, 'Cron expression').fill(RARE);
  await button(page, 'Deploy').click();
  await link(page, 'Schedule').click();
  await shows(card(page, 'Schedule'), /Active .*03:17/);
  expect(await sigil.json('/_api/inspect/owner--tick')).toMatchObject({ bindings: ['KV:ROTA', 'NOTIFY'] });

  await link(page, 'Edit').click();
  await expect(field(page, 'Cron expression')).toHaveValue(RARE);
  await field(page, 'Cron expression').clear();
  await button(page, 'Deploy').click();
  await link(page, 'Schedule').click();
  await shows(card(page, 'Schedule'), 'It runs only when it is called');
  expect(await sigil.json('/_api/schedules')).toEqual({ items: [] });
});

test.describe(() => {
  test.use({ settings: 'schedules: { min_interval: 1s }' });

  test('a schedule that keeps failing is an alert that leads to its runs', async ({ page, sigil, open }) => {
    const execute = 'throw new Error("<b data-markup>No disk")';
    await sigil.deploy({ name: 'alright', execute: 'return 1', schedule: RARE });
    await sigil.deploy({ name: 'backup', execute, schedule: '* * * * * *' });
    await open();
    await link(page, 'Details of owner--backup').click();
    await shows(row(page, 'owner--backup'), /The last \d+ runs failed/);
    await button(page, 'Pause owner--backup').click();
    await shows(card(page, 'Runs of owner--backup'), /Failed Schedule 1 .*<b data-markup>No disk/);
    await expect(page.locator('[data-markup]')).toHaveCount(0);
    await expectAccessible(page);
  });
});

test('publishing says that the schedule moves to Cloudflare', async ({ page, sigil, open, cloudflare }) => {
  await sigil.deploy({ name: 'tick', execute: 'return 1', schedule: { cron: RARE, timezone: 'UTC' } });
  await sigil.json('/_api/cloudflare/connect', {
    body: { token: TOKEN, account_id: ACCOUNT_ID, plan: 'free' },
  });
  await open('capabilities/owner--tick/schedule');
  await button(page, 'Publish').click();
  await shows(dialog(page), /Its schedule will run on Cloudflare, and no longer here: .*03:17/);
  expect(await cloudflare.steer('state')).toMatchObject({ scripts: [] });
  await button(dialog(page), 'Publish').click();
  await button(page, 'Done').click();
  await shows(row(page, 'owner--tick'), /^Published/);
  await shows(card(page, 'Runs'), 'Runs on Cloudflare are not listed');
});
