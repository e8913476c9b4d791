import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { Key } from 'selenium-webdriver';
import { expect, test } from 'vitest';
import { Desktop } from './support/desktop';
import { Home } from './support/home';
import { nameOf, sessionOf, start, takePort, WINDOW } from './support/processes';
import { Screen } from './support/screen';
import { card, openConsole, Window } from './support/window';

const MAXIMISED = 'maximized_vert,maximized_horz';
const FIRST_X11_PORT = 6000;

test('a second launch raises the first window, and leaves the home to it', async () => {
  const home = new Home();
  const screen = await Screen.of(home);
  start(WINDOW, [], home.env);
  const url = await home.url();
  await screen.set('add', 'hidden');
  await expect.poll(() => screen.state()).toContain('HIDDEN');

  const second = start(WINDOW, [], home.env);
  expect(await second.exitCode).toBe(0);
  await expect.poll(second.output).toContain('open already');
  await expect.poll(() => screen.state()).not.toContain('HIDDEN');
  await screen.hasWindows(1);
  expect(await home.url()).toBe(url);
});

test('a taken port is named, and one click moves to the port on offer', async () => {
  const { port } = await takePort();
  const home = new Home(`127.0.0.1:${port}`);
  const window = await Window.open(home);
  await window.shows('[role=alert]', new RegExp(`Agents cannot connect.*${port}`));
  expect(existsSync(join(home.path, 'instance.json'))).toBe(false);

  const offer = await window.text('[role=alert] button');
  await window.click(offer);
  await window.lacks('[role=alert]');

  const address = offer.replace('Use ', '');
  expect(home.config).toContain(address);
  expect(await window.copy('the proxy address')).toBe(`http://${address}`);
  expect(await home.json('/_health')).toMatchObject({ backend: 'local' });
});

test('with no keychain, the window starts, and says where the key to the first secret went', async () => {
  const home = new Home();
  await Desktop.of(home);
  const window = await Window.open({ env: { ...home.env, SIGIL_SECRET_STORE: undefined } });
  await window.goTo('Grants and secrets');
  await home.json('/_api/secrets/KEY', { method: 'PUT', body: { value: 'hush' } });
  await window.shows(card('Secrets'), /key in a .*file/);
});

test('a keychain that hangs holds up neither the start nor the window, which says where the key went', async () => {
  const home = new Home();
  const keychain = await (await Desktop.of(home)).addSilentKeychain();
  const window = await Window.open({ env: { ...home.env, SIGIL_SECRET_STORE: undefined } });
  await window.shows(card('Slots'), '0 of 440 in use');
  expect(keychain.asked()).toBe(false);

  const setting = home.json('/_api/secrets/KEY', { method: 'PUT', body: { value: 'hush' } });
  await expect.poll(keychain.asked).toBe(true);
  await home.deploy({ name: 'one', execute: 'return 1' });
  await window.shows(card('Slots'), '1 of 440 in use');

  keychain.refuse();
  await setting;
  await window.goTo('Grants and secrets');
  await window.shows(card('Secrets'), /key in a .*file/);
});

test('the window has a least size, and remembers its size and that it was maximised', async () => {
  const home = new Home();
  const screen = await Screen.of(home);
  const first = start(WINDOW, [], home.env);
  await screen.hasSize(1200, 780);
  await screen.resize(300, 200);
  await screen.hasSize(900, 600);
  await screen.resize(1000, 700);
  await screen.hasSize(1000, 700);
  await screen.close();
  await first.exitCode;

  const second = start(WINDOW, [], home.env);
  await screen.hasSize(1000, 700);
  await screen.set('add', MAXIMISED);
  await expect.poll(() => screen.state()).toContain('MAXIMIZED');
  await screen.close();
  await second.exitCode;

  start(WINDOW, [], home.env);
  await expect.poll(() => screen.state()).toContain('MAXIMIZED');
  await screen.set('remove', MAXIMISED);
  await screen.hasSize(1000, 700);
});

test('the window turns on starting at login, and quits by its key', async () => {
  const { home, window } = await openConsole();
  await window.goTo('Settings');
  await window.click('General');
  await window.click('Start at login');
  await expect.poll(() => home.json('/_api/login-item')).toMatchObject({ enabled: true });
  expect(existsSync(join(home.path, '.config/autostart'))).toBe(true);

  // The window goes before the driver has had its answer.
  await window.press('q', Key.CONTROL).catch(String);
  await expect.poll(() => window.processes().map(nameOf)).not.toContain('sigil-console');
});

test('starting at login is offered when a client is connected', async () => {
  const { home, window } = await openConsole();
  mkdirSync(join(home.path, '.cursor'));
  await window.goTo('Agents');
  await window.click('Connect Cursor');
  await window.click('Connect');
  await window.click('Start at login');
  await expect.poll(() => home.json('/_api/login-item')).toMatchObject({ enabled: true });
});

test('a quit signal lets a running call finish, and leaves no process behind', async () => {
  const home = new Home();
  home.config += '  drain_timeout: 10m\n';
  const app = start(WINDOW, [], home.env);
  const gate = createServer();
  const host = `127.0.0.1:${(await takePort(gate)).port}`;
  const execute = `return (await fetch('http://${host}')).json()`;
  await home.deploy({ name: 'slow', hosts: [host], timeout: '10m', execute });
  const { sandbox_pid: sandbox } = (await home.json('/_api/status')) as { sandbox_pid: number };
  expect(sessionOf(sandbox)).toBeDefined();

  const running = home.json('/run/slow');
  const [, held] = (await once(gate, 'request')) as [unknown, ServerResponse];
  app.child.kill('SIGTERM');
  await expect.poll(async () => (await home.ask('/_health')).status).toBe(503);
  held.end('7');

  expect(await running).toBe(7);
  expect(await app.exitCode).toBe(0);
  await expect.poll(app.survivors).toEqual([]);
  expect(sessionOf(sandbox)).toBeUndefined();
});

test('a home that cannot be used is explained in the window', async () => {
  const home = new Home();
  const file = join(home.path, 'config.yaml');
  const window = await Window.open({ env: { ...home.env, SIGIL_HOME: file } });
  await window.shows('[role=alert]', `${file} cannot be used`);
});

test('with no display, or one that hangs up, the way to run without one is named', async () => {
  const { port } = await takePort();
  for (const DISPLAY of [undefined, `127.0.0.1:${port - FIRST_X11_PORT}`]) {
    const app = start(WINDOW, [], { ...new Home().env, DISPLAY });
    expect(await app.exitCode).toBe(1);
    await expect.poll(app.output).toContain('sigil serve');
  }
});
