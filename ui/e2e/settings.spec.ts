import type { Page } from '@playwright/test';
import { button, card, editor, expect, expectAccessible, field, link, shows, test, told } from './support';
import { park } from './support/parking';

const setting = (page: Page, key: string) => page.getByRole('group', { name: key, exact: true });
const input = (page: Page, key: string) => setting(page, key).getByRole('textbox');
const yaml = (page: Page) => editor(page, 'Configuration');
const withSlots = (slots: number | string) => `sigil: { listen: "127.0.0.1:0", local: { slots: ${slots} } }`;

test.use({ settings: '# Mine.\nlocal:\n  slots: 3 # few\nbreaker: { window: 1m }' });

test('an edit in the form reaches the YAML, is shown as a diff, and keeps the comments', async ({
  page,
  sigil,
  open,
}) => {
  for (const name of ['a', 'b']) await sigil.deploy({ name, execute: 'return 1' });
  const before = sigil.config;
  await open('settings');
  await expect(input(page, 'local.slots')).toHaveValue('3');
  await page.getByRole('radio', { name: 'Changed' }).check();
  await expect(card(page, 'Settings').getByRole('group')).toHaveText([/^Listen/, /^Slots.*Default: 440/]);

  await input(page, 'local.slots').fill('0');
  await expect(setting(page, 'local.slots')).toContainText('Expected a whole number from 1');
  await expect(input(page, 'local.slots')).toHaveAttribute('aria-invalid', 'true');
  await expectAccessible(page);
  await input(page, 'local.slots').fill('1');
  await expect(yaml(page)).toContainText('slots: 1 # few');
  await expect(card(page, 'Settings')).toContainText('Saving evicts 1 of the 2 residents');

  await page.getByRole('radio', { name: 'All' }).check();
  await page.getByRole('searchbox').fill('record bodies');
  await page.getByRole('switch', { name: 'Record bodies' }).click();
  await page.keyboard.press('Control+s');
  const diff = page.getByRole('table', { name: 'Changes to config.yaml' });
  await expect(diff).toContainText(/−\s+slots: 3 # few.*\+\s+slots: 1 # few.*record_bodies: true/);
  expect(sigil.config).toBe(before);
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(card(page, 'config.yaml')).toContainText('In force');
  expect(sigil.config).toContain(before.replace('slots: 3', 'slots: 1'));
  expect(await sigil.json('/_health')).toMatchObject({ total_slots: 1 });

  await open('settings?q=local.slots');
  await button(page, 'Reset local.slots').click();
  await expect(yaml(page)).toContainText('slots: 440 # few');
  await button(page, 'Discard').click();
  await expect(input(page, 'local.slots')).toHaveValue('1');
});

test('the slot arithmetic follows the typing, and an edit that is taken back leaves no trace', async ({
  page,
  open,
}) => {
  await open('settings?q=worker_pool.');
  const sum = page.getByRole('status', { name: 'Slot arithmetic' });
  await expect(sum).toHaveText(/500 quota\s*−\s*5 system\s*−\s*50 yours\s*−\s*5 margin\s*=\s*440 slots/);
  await input(page, 'worker_pool.user_reserved').fill('90');
  await expect(sum).toContainText('400 slots');
  await input(page, 'worker_pool.user_reserved').fill('900');
  await expect(sum).toContainText('No slot is left');

  await open('traffic');
  await expect(page.getByText('No calls yet')).toBeVisible();
  await open('settings?q=worker_pool.');
  await expect(input(page, 'worker_pool.user_reserved')).toHaveValue('900');
  await button(page, 'Discard').click();
  await expect(sum).toContainText('440 slots');

  await setting(page, 'worker_pool.invoke').getByRole('combobox').selectOption('redirect');
  await expect(yaml(page)).toContainText('invoke: redirect');
  await button(page, 'Reset worker_pool.invoke').click();
  await expect(button(page, 'Save…')).toBeDisabled();
});

test('an edit of the YAML is checked as it is typed, and reaches the form', async ({ page, sigil, open }) => {
  await open('settings?q=local.slots');
  await yaml(page).fill(`# Mine.\n${withSlots('many')}`);
  await expect(page.getByRole('alert')).toContainText(/Line 2.*slots/);
  await expect(page.locator('.cm-line:has(.cm-lintRange-error)')).toContainText('slots: many');
  await button(page, 'Save…').click();
  await expect(page.getByRole('alert')).toContainText(/Not saved.*Line 2/s);
  await yaml(page).fill('sigil: [');
  await expect(card(page, 'Settings')).toContainText('The YAML cannot be read');

  await yaml(page).fill(withSlots(7));
  await expect(input(page, 'local.slots')).toHaveValue('7');
  await expect(page.getByRole('alert')).toHaveCount(0);

  const asked = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await asked).type()).toBe('beforeunload');
  await (await asked).dismiss();
  await button(page, 'Save…').click();
  await button(page, 'Save').click();
  await expect(card(page, 'config.yaml')).toContainText('In force');
  expect(sigil.config).toBe(withSlots(7));
});

test('a file that changes under an edit is replaced only when the owner says so', async ({
  page,
  sigil,
  open,
}) => {
  await open('settings?q=local.slots');
  await input(page, 'local.slots').fill('7');
  await expect(yaml(page)).toContainText('slots: 7');
  sigil.config = withSlots(9);
  await expect(card(page, 'The newer file')).toContainText('slots: 9');
  await expect(button(page, 'Keep both')).toHaveCount(0);
  await expectAccessible(page);

  await button(page, 'Replace it with mine…').click();
  await expect(page.getByRole('dialog')).toContainText('slots: 9');
  await button(page, 'Save').click();
  await expect(card(page, 'config.yaml')).toContainText('In force');
  expect(sigil.config).toContain('slots: 7 # few');
});

test('an invalid file raises a banner, and is mended in a narrow window, however slowly the editor loads', async ({
  page,
  sigil,
  open,
}) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await open();
  sigil.config = 'sigil:\n  listen: 127.0.0.1:0\n  local: { slot: 3 }\n';
  await expect(page.getByRole('alert')).toContainText(/configuration file is invalid.*Line 3.*slots/);
  const loadEditor = await park(page, /\/editor-[^/]*\.js$/);
  await link(page, 'Open Settings').click();
  await button(page, 'Go to the line').click();
  await expect(yaml(page)).toHaveCount(0);
  loadEditor();
  await expect(yaml(page)).toBeFocused();
  await yaml(page).fill(withSlots(5));
  await button(page, 'Save…').click();
  await button(page, 'Save').click();
  await expect.poll(() => sigil.json('/_health')).toMatchObject({ total_slots: 5 });
  await expect(page.getByRole('alert')).toHaveCount(0);

  await link(page, 'General').click();
  await expect(card(page, 'Search by meaning')).toBeVisible();
  await expectAccessible(page);
});

test('a backend or an address that cannot apply is not said to be in force, and can be taken back', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const taken = new URL((await modelServer()).url).host;
  await open('settings');
  async function save(text: string) {
    await yaml(page).fill(text);
    await button(page, 'Save…').click();
    await button(page, 'Save').click();
  }
  const inForce = card(page, 'config.yaml').getByText('In force', { exact: true });
  await save(`sigil: { listen: "${taken}" }`);
  await shows(page.getByRole('dialog'), /Not saved\. .* is in use/);
  await button(page, 'Cancel').click();

  await save('sigil: { listen: "127.0.0.1:0", backend: dynamic }');
  await expect(page.getByRole('dialog')).toBeHidden();
  await shows(
    page.getByRole('alert'),
    'The saved backend is not in force. Connect a Cloudflare account first.',
  );
  await expect(card(page, 'config.yaml')).toContainText('Partly in force');
  await expect(page.getByText('Saved, and in force')).toHaveCount(0);
  await expectAccessible(page);
  await button(page, 'Keep local').click();
  await expect(inForce).toBeVisible();

  sigil.config = `sigil: { listen: "${taken}" }`;
  await shows(page.getByRole('alert'), 'The saved listen is not in force.');
  await button(page, `Keep ${new URL(sigil.url).host}`).click();
  await expect(inForce).toBeVisible();
  await open('backends');
  await expect(card(page, 'local')).toContainText('Serving');
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect(await sigil.json('/_api/status')).toMatchObject({ alerts: [] });
});

test('a browser that moves the port is warned, and gets a link that signs in there', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const vacated = await modelServer();
  vacated.close();
  const { host, origin } = new URL(vacated.url);
  await open('settings?q=listen');
  await input(page, 'listen').fill(host);
  await button(page, 'Save…').click();
  await shows(page.getByRole('dialog'), /The port moves to .*This tab cannot follow/);
  await button(page, 'Save').click();
  await told(page, 'Saved');
  await link(page, 'Open it there').click();
  await expect(page.getByText(`Serving on ${host}`)).toBeVisible();
  expect([new URL(page.url()).origin, sigil.config.includes(host)]).toEqual([origin, true]);
});

test('comments outlast a cleared field, and the sharing of the port', async ({ page, sigil, open }) => {
  await open('settings?q=local.slots');
  await expect(input(page, 'local.slots')).toHaveValue('3');
  await input(page, 'local.slots').fill('');
  await button(page, 'Save…').click();
  await button(page, 'Save').click();
  await told(page, 'Saved, and in force.');
  expect(sigil.config).toMatch(/# Mine\.\s+local:\s+slots: \w+ # few/);

  const before = sigil.config;
  await open('agents');
  await page.getByRole('button', { name: /^Share/ }).click();
  await field(page, 'Listen on').fill('127.0.0.1:0');
  await button(page.getByRole('dialog'), 'Share').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  expect(sigil.config).toContain(before);
});

test('an unsaved edit shows in the sidebar, and is kept together with a change made on another screen', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  await sigil.json('/_api/upstreams', { body: { name: 'gpu', url: (await modelServer()).url } });
  await open('settings?q=traffic.calls');
  await input(page, 'traffic.calls').fill('77');
  await expect(yaml(page)).toContainText('calls: 77');
  await open('models/pools');
  await field(page, 'How default picks').selectOption('Round robin');
  await expect.poll(() => sigil.config).toContain('round_robin');

  await page.getByRole('link', { name: /^Settings 1\sunsaved edit$/ }).click();
  await button(page, 'Keep both').click();
  await button(page, 'Save…').click();
  await button(page, 'Save').click();
  await told(page, 'Saved, and in force.');
  expect(sigil.config).toMatch(/# few.*pick: round_robin.*calls: 77/s);
  await expect(link(page, 'Settings')).toBeVisible();
});
