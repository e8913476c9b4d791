import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { button, card, copied, expect, expectAccessible, field, test } from './support';

function install(file: string, settings: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, settings);
  return file;
}

test('a client is connected after its change is shown, repaired, and disconnected', async ({
  page,
  sigil,
  open,
}) => {
  const settings = '{\n  "mcpServers": {\n    "git": { "key": "hush" }\n  }\n}\n';
  const file = install(join(sigil.userHome, '.cursor/mcp.json'), settings);
  install(join(sigil.userHome, '.gemini/settings.json'), '{\n  oops\n}');
  await open('agents');
  const [clients, dialog] = [card(page, 'Clients'), page.getByRole('dialog')];
  await expect(clients.getByRole('alert')).toContainText('at line 2');

  await button(clients, 'Connect Cursor').click();
  await field(dialog, 'Acts as the agent').fill('Not A Name');
  await expect(dialog.getByRole('alert')).toContainText('not-a-name');
  await expect(field(dialog, 'Acts as the agent')).toHaveAccessibleDescription(/^Up to 20 lower-case/);
  await expect(button(dialog, 'Connect')).toBeDisabled();
  await field(dialog, 'Acts as the agent').fill('coder');
  await expect(dialog).toContainText('["mcp", "--agent", "coder"]');
  await expect(dialog).not.toContainText('hush');
  expect(readFileSync(file, 'utf8')).toBe(settings);
  await expectAccessible(page);

  await button(dialog, 'Connect').click();
  await expect(dialog).toContainText('Restart Cursor');
  await button(dialog, 'Done').click();
  await expect(clients).toContainText('Connected as coder');

  await sigil.json('/_api/agents/coder/revoke', { method: 'POST' });
  await expect(clients).toContainText('The token of coder is revoked.');
  await expectAccessible(page);
  await button(clients, 'Repair Cursor').click();
  await button(dialog, 'Connect').click();
  await button(dialog, 'Done').click();
  await expect(clients).toContainText('Connected as coder');

  await button(clients, 'Disconnect Cursor').click();
  await button(dialog, 'Disconnect').click();
  await expect(button(clients, 'Connect Cursor')).toBeVisible();
  expect(readFileSync(file, 'utf8')).toBe(settings);
});

test('a switch sends a client’s model calls through the pools, by way of a server that is found, and back', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  sigil.localServers = `ollama=${(await modelServer()).url}`;
  await sigil.stop();
  await sigil.start();
  const settings = "model = 'o3' # mine\n";
  const file = install(join(sigil.userHome, '.codex/config.toml'), settings);
  await open('agents');
  const [clients, dialog] = [card(page, 'Clients'), page.getByRole('dialog')];
  await expect(clients.getByRole('switch')).toHaveCount(4);
  const models = clients.getByRole('switch', { name: /Codex CLI/ });

  await models.click();
  await expect(dialog.getByRole('alert')).toContainText('There is no upstream');
  await expect(button(dialog, 'Connect')).toBeDisabled();
  await button(dialog, 'Add Ollama').click();
  await expect(dialog).toContainText('model = "large"');
  await expect(field(dialog, 'Model').getByRole('option')).toHaveText(['large', 'small', 'Another name…']);
  await field(dialog, 'Model').selectOption('small');
  await field(dialog, 'Context window').fill('32k');
  await field(dialog, 'Let it call these tools without asking').uncheck();
  await expect(dialog).toContainText(/model = "small".*model_context_window = 32000.*mode = "auto"/s);
  expect(readFileSync(file, 'utf8')).toBe(settings);
  await expectAccessible(page);
  await button(dialog, 'Connect').click();
  await button(dialog, 'Done').click();
  await expect(models).toBeChecked();
  await expect(clients).toContainText('Your pools: small');
  expect(readFileSync(file, 'utf8')).toContain(`base_url = "${sigil.url}/v1"`);
  await expectAccessible(page);

  const snippets = card(page, 'Snippets');
  await snippets.getByRole('radio', { name: 'Model base URL' }).check();
  await snippets.getByRole('combobox').selectOption('Codex CLI');
  await expect(snippets).toContainText('model = "small"');

  await models.click();
  await expect(dialog).toContainText('go back to what they were');
  await button(dialog, 'Connect').click();
  await button(dialog, 'Done').click();
  await expect(models).not.toBeChecked();
  expect(readFileSync(file, 'utf8')).toMatch(/^model = 'o3' # mine\n\n\[mcp_servers\.sigil\]/);
});

test('another client gets an entry to paste, and a token in use is rotated only with a warning', async ({
  page,
  sigil,
  open,
}) => {
  await sigil.addAgent('ada');
  await open('agents');
  const dialog = page.getByRole('dialog');
  await button(page, 'Another client').click();
  await field(dialog, 'Acts as the agent').fill('ada');
  await expect(dialog.getByRole('alert')).toContainText('locked out');
  await button(dialog, 'Rotate and connect').click();
  expect(JSON.parse(await copied(page, 'the entry'))).toMatchObject({
    mcpServers: { sigil: { args: ['mcp', '--agent', 'ada'] } },
  });
});

test('the curl snippet runs as it is copied, and the others name this port', async ({
  page,
  sigil,
  open,
}) => {
  await open('agents');
  const lines = (await copied(page, 'the snippet')).split(/(?<!\\)\n/);
  const env = { ...sigil.env, SIGIL_TOKEN: await sigil.addAgent('script') };
  const answers = lines
    .filter((line) => line.startsWith('curl'))
    .map((line) => execFileSync('sh', ['-c', line], { env, stdio: 'pipe', encoding: 'utf8' }));
  expect(answers).toEqual([
    expect.stringContaining('"version":1'),
    '42',
    expect.stringContaining('"total":1'),
  ]);

  const snippets = card(page, 'Snippets');
  for (const name of ['MCP over HTTP', 'Python agent', 'Model base URL']) {
    await snippets.getByRole('radio', { name }).check();
    await expect(snippets).toContainText(sigil.url);
  }
  await snippets.getByRole('combobox').selectOption('Cursor');
  await expect(snippets).toContainText('Cursor cannot');
});
