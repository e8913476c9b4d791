import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import {
  button,
  card,
  copied,
  dialog,
  expect,
  expectAccessible,
  field,
  link,
  shows,
  test,
  told,
} from './support';
import { addServer, unruly } from './support/servers';
import { actAsWindow } from './support/window';

const item = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true });
const tab = (page: Page, name: string) => link(page.getByRole('navigation', { name: 'Parts' }), name);
const heading = (page: Page) => page.getByRole('heading', { level: 1 });

test('a pasted entry is shown, added, stopped, changed and removed', async ({ page, sigil, open }) => {
  await sigil.addAgent('alice');
  await actAsWindow(page, sigil);
  await open('servers');
  await expect(page.getByText('No MCP servers yet')).toBeVisible();
  await expectAccessible(page);

  await button(page, 'Add a command or URL').click();
  const [form, entry] = [dialog(page), field(page, 'Command, URL or entry')];
  await entry.fill('{ "mcpServers": ');
  await expect(form.getByRole('alert')).toBeVisible();
  await expect(button(form, 'Add')).toBeDisabled();
  const [command, ...args] = unruly('well');
  await entry.fill(
    JSON.stringify({ mcpServers: { notes: { command, args, env: { API_KEY: 'hunter2-hunter2' } } } }),
  );
  await shows(form.getByRole('listitem'), /notes New python3 .* the secret MCP_NOTES_API_KEY/);
  await expectAccessible(page);

  await button(form, 'Add').click();
  await expect(heading(page)).toHaveText('notes');
  await shows(item(page, 'notes'), /Stopped .* All agents .* 18 tools/);

  await button(page, 'Start notes').click();
  await shows(item(page, 'notes'), /^Running/);
  await button(page, 'Stop notes').click();
  await shows(item(page, 'notes'), /^Stopped/);
  await tab(page, 'Logs').click();
  await shows(page.getByRole('log'), /^\S+ \w+ starting as well/);

  await tab(page, 'Settings').click();
  await page.getByRole('radio', { name: 'Chosen agents' }).check();
  await field(page, 'alice').check();
  await field(page, 'Allow without a grant').fill('write-*');
  await field(page, 'Type').selectOption('persistent');
  await tab(page, 'Tools').click();
  await tab(page, 'Settings').click();
  await expect(field(page, 'Allow without a grant')).toHaveValue('write-*');
  await expectAccessible(page);
  await button(page, 'Save').click();
  await told(page, 'Saved the settings of notes.');
  await expect(page.getByRole('form', { name: 'Settings' }).locator(':focus')).toHaveCount(1);
  expect(await sigil.json('/_api/servers/notes')).toMatchObject({
    agents: ['alice'],
    allow: ['write-*'],
    type: 'persistent',
  });
  await tab(page, 'Tools').click();
  await field(page, 'Filter the tools').fill('write');
  await shows(page.getByRole('list', { name: 'Tools' }), /^write .*Needs a grant write-more .*Allowed$/);

  await button(page, 'Remove notes').click();
  await expect(dialog(page)).toContainText('keys');
  await button(dialog(page), 'Remove').click();
  await expect(page.getByText('No MCP servers yet')).toBeVisible();
  expect(await sigil.json('/_api/secrets')).toMatchObject({ items: [] });
  await open('servers/notes');
  await expect(page.getByText('There is no such server')).toBeVisible();
});

test('a client is connected, some of its servers are imported, and undoing restores its file', async ({
  page,
  sigil,
  open,
}) => {
  const [command, ...args] = unruly('well');
  const mcpServers = {
    notes: { command, args, env: { API_KEY: 'hunter2-hunter2' } },
    kept: { command, args: [...args, 'again'] },
    off: { command: 'x', disabled: true },
  };
  const file = join(sigil.userHome, '.cursor/mcp.json');
  mkdirSync(join(sigil.userHome, '.cursor'));
  writeFileSync(file, JSON.stringify({ mcpServers }, null, 2));
  await actAsWindow(page, sigil);
  await open('servers');
  await button(page, 'Import from a client').click();
  await expect(item(page, 'Cursor')).toContainText('Connect it first');
  await expectAccessible(page);
  await button(page, 'Connect Cursor').click();
  await button(dialog(page), 'Connect').click();
  await button(dialog(page), 'Done').click();
  await expect(button(page, 'Import from Cursor')).toBeVisible();
  await button(page, 'Close').click();
  const connected = readFileSync(file, 'utf8');

  await open('agents');
  await link(page, 'Import 2 servers from Cursor').click();
  const entries = dialog(page).getByRole('list', { name: 'Entries' });
  await shows(entries, /notes New .*MCP_NOTES_API_KEY.* kept New .* off Left out/);
  await field(entries, 'kept').uncheck();
  await shows(entries, /kept off Left out/);
  await expect(field(page, 'The change')).toContainText('notes');
  await expect(dialog(page)).not.toContainText('hunter2');
  await expectAccessible(page);

  // A file that has changed since is shown again, and not written.
  writeFileSync(file, connected.replace('hunter2-hunter2', 'hunter3-hunter3'));
  await button(dialog(page), 'Import').click();
  await expect(dialog(page).getByRole('alert')).toBeVisible();
  const changed = readFileSync(file, 'utf8');
  expect(changed).toContain('hunter3');
  await expect(async () => {
    await button(dialog(page), 'Import').click({ timeout: 1000 });
    await expect(dialog(page)).toBeHidden({ timeout: 3000 });
  }).toPass();
  await told(page, 'Imported 1 server from Cursor.');
  await shows(item(page, 'notes'), /notes cursor/);
  expect(readFileSync(file, 'utf8')).not.toContain('hunter');

  await button(page, 'Import…').click();
  await button(page, 'Undo the import from Cursor').click();
  await shows(entries, /notes Goes back/);
  await button(dialog(page), 'Put back').click();
  await expect(page.getByText('No MCP servers yet')).toBeVisible();
  expect(readFileSync(file, 'utf8')).toBe(changed);
});

test('a browser imports a URL, and is given the command for what runs a program', async ({
  page,
  sigil,
  open,
  guardedServer,
}) => {
  const [command, ...args] = unruly('well');
  const mcpServers = {
    my_notes: { command, args },
    tracker: { url: guardedServer },
    off: { command: 'x', disabled: true },
  };
  mkdirSync(join(sigil.userHome, '.cursor'));
  writeFileSync(join(sigil.userHome, '.cursor/mcp.json'), JSON.stringify({ mcpServers }, null, 2));
  await open('servers');
  await button(page, 'Import…').click();
  await shows(dialog(page), 'A browser cannot import a server that runs a program');
  await button(page, 'Connect Cursor').click();
  await button(dialog(page), 'Connect').click();
  await button(dialog(page), 'Done').click();
  await button(page, 'Import from Cursor').click();
  expect(await copied(page, 'the command')).toBe("sigil server import cursor --only 'my_notes,tracker'");
  await expect(button(dialog(page), 'Import')).toBeHidden();
  await expectAccessible(page);

  await field(dialog(page), 'my_notes').uncheck();
  await button(dialog(page), 'Import').click();
  await told(page, 'Imported 1 server from Cursor.');
  expect(sigil.config).not.toContain('unruly');
});

test('a browser adds a URL, and is given the command for what runs a program', async ({
  page,
  open,
  guardedServer,
}) => {
  await open('servers');
  await button(page, 'Add server').click();
  const [form, entry] = [dialog(page), field(page, 'Command, URL or entry')];
  await shows(form, 'A browser can add a server by its URL');
  await field(form, 'Name').fill('notes');
  await entry.fill(unruly('well').join(' '));
  expect(await copied(page, 'the command')).toBe("sigil server add notes --agents '*'");
  await expect(button(form, 'Add')).toBeHidden();
  await expectAccessible(page);

  await entry.fill(JSON.stringify({ url: guardedServer, headers: { 'X-Team': '${env:TEAM}' } }));
  await shows(form.getByRole('listitem'), guardedServer);
  await expect(button(form, 'Copy the command')).toBeVisible();
  await expect(button(form, 'Add')).toBeHidden();

  // A click on a button that has only just come under a resting pointer would be dropped.
  await entry.click();
  await entry.fill(guardedServer);
  await button(form, 'Add').click();
  await expect(heading(page)).toHaveText('notes');
});

test('a tool is asked for, refused, granted, changed and revoked', async ({ page, sigil, open }) => {
  const token = await sigil.addAgent('alice');
  await addServer(sigil, 'notes', unruly('well'));
  const write = () => sigil.run('notes.write', { token, body: {} });
  expect(await write()).toBe(403);
  await open('grants');
  const request = page.getByRole('group', { name: 'Request of alice for notes.write' });
  await expect(page.getByRole('link', { name: /Grants and secrets/ })).toContainText('1');
  await expectAccessible(page);
  await button(request, 'Refuse').click();
  await expect(request).toContainText('Refused');
  await button(request, 'Approve').click();
  await expect(card(page, 'Granted')).toContainText('notes.write');
  expect(await write()).toBe(200);

  await sigil.run('notes.change', { body: { write: '<b>Sends</b> it all away' } });
  await shows(request, /Changed since you approved it.*<b>Sends<\/b> it all away/);
  await link(request, 'See the tool').click();
  const leave = page.getByRole('switch', { name: 'Let alice call notes.write' });
  await expect(leave).toBeInViewport();
  await expect(field(page, 'Schema of notes.write')).toContainText('"type": "object"');
  await expectAccessible(page);
  await leave.click();
  await expect(leave).toBeChecked();
  await expect(request).toBeHidden();
  expect(await write()).toBe(200);

  await open('grants');
  await button(page, 'Revoke notes.write from alice').click();
  await button(dialog(page), 'Revoke').click();
  await expect(page.getByText('Nothing has been granted')).toBeVisible();
  expect(await write()).toBe(403);

  await sigil.deploy({
    agent: 'alice',
    name: 'jot',
    public: true,
    bindings: ['MCP:notes'],
    execute: 'return 1',
  });
  await shows(page.getByRole('form', { name: 'Request of alice--jot' }), /MCP:notes MCP server/);
});

test('a server is signed in to from its alert, and signed out of', async ({
  page,
  sigil,
  open,
  guardedServer,
}) => {
  await addServer(sigil, 'tracker', guardedServer);
  await open();
  await link(page, 'Details of tracker').click();
  await expect(heading(page)).toHaveText('tracker');

  // The page that opens would sign in at once, so this one goes nowhere and the copied link is used.
  await page.context().route('**/authorize?*', (route) => route.fulfill({ body: 'Who are you?' }));
  const opened = page.context().waitForEvent('page');
  await button(page, 'Sign in to tracker').click();
  const popup = await opened;
  await expect(popup).toHaveURL(/\/authorize\?/);
  await popup.close();
  await expectAccessible(page);
  await (await fetch(await copied(page, 'the sign-in link'))).text();
  await told(page, 'Signed in to tracker.');
  await expect(item(page, 'tracker.who')).toBeVisible();

  await button(page, 'Sign out').click();
  await told(page, 'Signed out of tracker.');
  await expect(page.getByRole('button', { name: /^Sign in/ })).toBeVisible();
});

test.describe('with one slot', () => {
  test.use({ settings: 'mcp: { slots: 1 }' });

  test('servers are named and linked in the slot map, evictions, traffic and breakers', async ({
    page,
    sigil,
    open,
  }) => {
    const token = await sigil.addAgent('alice');
    await open();
    await expect(card(page, 'Slots')).toBeVisible();
    await expect(card(page, 'Server slots')).toBeHidden();
    await addServer(sigil, 'broken', unruly('dies'));
    await addServer(sigil, 'notes', unruly('well'));
    await addServer(sigil, 'own', unruly('well'), { mode: 'per_agent' });
    expect(await sigil.run('own.pid', { token, body: {} })).toBe(200);

    const slots = card(page, 'Server slots');
    await slots.getByRole('radio', { name: /^mcp:own:alice/ }).check();
    await expect(link(slots, 'Inspect')).toHaveAttribute('href', '#/servers/own');
    await expectAccessible(page);
    await button(slots, 'Stop').click();
    await expect(slots).toContainText('0 of 1 in use');

    await open('evictions');
    await expect(page.getByText('Started to list its tools').first()).toBeVisible();
    await page.getByTitle('mcp:notes', { exact: true }).and(page.getByRole('link')).first().click();
    await expect(heading(page)).toHaveText('notes');

    await open('traffic');
    await link(page, 'own.pid').click();
    await card(page, 'Call').getByTitle('own.pid').click();
    await expect(field(page, 'Schema of own.pid')).toBeVisible();

    await open('servers');
    await expect(field(page, 'Why broken failed')).toContainText('there is no such database');
    await button(page, 'Start broken').click();
    await told(page, 'The MCP server broken exited with code 1 as it started.');
    await expect(page.getByText('there is no such database')).toHaveCount(1);
    await expectAccessible(page);

    await sigil.run('notes.crash', { token, body: {} });
    await open('breakers/targets');
    const breaker = item(page, 'mcp:notes for alice');
    await expect(breaker).toContainText('Server, called by alice');
    await link(breaker, 'See the calls').click();
    await expect(link(page, 'notes.crash')).toBeVisible();
    await page.goBack();
    await breaker.getByTitle('mcp:notes').click();
    await expect(page.getByRole('log')).toContainText('fatal');
  });
});

test('the Overview tells of a failed server even when the servers cannot be read', async ({
  page,
  sigil,
  open,
}) => {
  await addServer(sigil, 'broken', unruly('dies'));
  await page.route('**/_api/servers', (route) => route.fulfill({ status: 500 }));
  await open();
  await shows(card(page, 'Needs you'), '1 server has failed.');
});
