import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { button, card, copied, dialog, expect, expectAccessible, field, link, shows, test } from './support';
import { unruly } from './support/servers';
import { actAsWindow } from './support/window';

test('the guide leads to a client, its servers, its models and a first call, across a reload', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const [command, ...args] = unruly('well');
  const file = join(sigil.userHome, '.claude.json');
  mkdirSync(join(sigil.userHome, '.claude'));
  writeFileSync(file, JSON.stringify({ mcpServers: { notes: { command, args } } }));
  sigil.localServers = `lm-studio=${(await modelServer()).url}`;
  await sigil.stop();
  await sigil.start();
  await actAsWindow(page, sigil);
  await open();
  const guide = card(page, 'Get started');
  await shows(guide, 'Claude Code has 1 server of its own');
  await expectAccessible(page);

  await button(page, 'Connect Claude Code').click();
  await button(dialog(page), 'Connect').click();
  await button(dialog(page), 'Done').click();
  await shows(guide, 'Done: Connect a client Claude Code is connected');

  await button(page, 'Import servers…').click();
  await button(dialog(page), 'Import').click();
  await shows(guide, 'Done: Bring its MCP servers 1 server is here.');
  expect(readFileSync(file, 'utf8')).not.toContain('unruly');

  await button(page, 'Add LM Studio').click();
  await button(page, 'Send them here…').click();
  await button(dialog(page), 'Connect').click();
  await button(dialog(page), 'Done').click();
  await shows(guide, 'Done: Add its models 1 upstream is set up. Claude Code sends its model calls here.');

  await button(page, 'Deploy hello').click();
  await shows(guide, 'claude-code--hello is deployed');
  await page.reload();
  await button(page, 'Call it now').click();
  await shows(guide, /You are set.*hello is deployed, and has answered.*200 .*Hello, Ada!/);
  await expectAccessible(page);
  await button(page, 'Done').click();
  await page.reload();
  await expect(card(page, 'Slots')).toBeVisible();
  await expect(guide).toBeHidden();
  await button(page, 'Show the guide').click();
  await shows(guide, 'You are set');
});

test('the guide says so when an example waits for a grant, or fails', async ({ page, sigil, open }) => {
  await sigil.addAgent('ada');
  await open();
  const guide = card(page, 'Get started');
  await expect(button(guide, 'Deploy hello')).toBeVisible();
  await sigil.deploy({
    agent: 'ada',
    name: 'asks',
    bindings: ['SECRET:KEY@api.example'],
    execute: 'return 1',
  });
  await shows(guide, '4 Try a first tool ada--asks waits for your approval, and takes no calls. Review it');

  await sigil.deploy({ agent: 'ada', name: 'flaky', execute: 'throw new Error("Not today")' });
  await button(guide, 'Call it now').click();
  await shows(guide, '4 Try a first tool ada--flaky is deployed, but its last call ended with 500.');
  await expect(guide).not.toContainText('You are set');
  await link(guide, 'See why').click();
  await expect(card(page, 'Call')).toContainText('Not today');
});

test('with a plain agent, the guide gives a curl line that works', async ({ page, open }) => {
  await open();
  await button(page, 'Add agent').click();
  await field(page, 'Name').fill('ada');
  await button(page, 'Add').click();
  await button(page, 'Done').click();
  await button(page, 'Deploy hello').click();

  const line = await copied(page, 'the curl line');
  const answer = execFileSync('sh', ['-c', line], {
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  });
  expect(JSON.parse(answer)).toEqual({ greeting: 'Hello, Ada!' });
  await shows(card(page, 'Get started'), 'You are set');
});
