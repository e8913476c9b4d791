import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Desktop } from './support/desktop';
import { Home } from './support/home';
import { eventually, nameOf, start, takePort, WINDOW } from './support/processes';
import { clipboard, Screen } from './support/screen';
import { card, Window } from './support/window';

const hold = (home: Home, target: string) => home.json('/_api/breakers/hold', { body: { target } });

test('a hidden app serves with no webview, and its tray follows it, copies its address and quits it', async () => {
  const home = new Home();
  const [desktop, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  const app = start(WINDOW, ['--hidden', '--home', home.path], { ...home.env, SIGIL_HOME: undefined });
  const url = await home.url();
  await desktop.menuShows(`Serving on ${new URL(url).host} | 0 of 440 slots in use | No open breakers`);
  const calm = readFileSync(await desktop.picture());

  await home.deploy({ name: 'one', execute: 'return 1' });
  await home.json('/run/one');
  await hold(home, 'owner--one');
  await home.deploy({ name: 'needy', bindings: ['SECRET:KEY'], execute: 'return 1' });
  await desktop.menuShows('1 of 440 slots in use | 1 open breaker | 1 grant request');
  await expect.poll(async () => readFileSync(await desktop.picture()).equals(calm)).toBe(false);

  await desktop.choose('Copy the address');
  await expect.poll(clipboard).toBe(url);

  expect(await start(WINDOW, ['--hidden'], home.env).exitCode).toBe(0);
  expect(await screen.windows()).toEqual([]);
  expect(app.survivors().map(nameOf)).not.toContain('WebKitWebProces');

  await desktop.choose('Quit');
  expect(await app.exitCode).toBe(0);
  await expect.poll(app.survivors).toEqual([]);
});

test('closing the window frees it and keeps serving, and the tray or a launch brings it back', async () => {
  const home = new Home();
  const [desktop, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  const app = start(WINDOW, [], home.env);
  const programs = () => app.survivors().map(nameOf);
  await expect.poll(programs).toContain('WebKitWebProces');

  await screen.close();
  await expect.poll(() => desktop.notifications).toEqual([expect.stringContaining('tray icon')]);
  await expect.poll(programs).not.toContain('WebKitWebProces');
  await home.deploy({ name: 'one', execute: 'return 1' });
  expect(await home.json('/run/one')).toBe(1);

  await desktop.choose('Open Sigil Console');
  await screen.close();
  expect(await start(WINDOW, [], home.env).exitCode).toBe(0);
  await screen.hasWindows(1);
  expect(desktop.notifications).toHaveLength(1);

  await desktop.removeTray();
  await screen.close();
  expect(await app.exitCode).toBe(0);
});

test('a window that is closed as soon as it shows comes back at each launch', async () => {
  const home = new Home();
  const [, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  start(WINDOW, [], home.env);
  for (let round = 0; round < 10; round++) {
    await screen.close();
    expect(await start(WINDOW, [], home.env).exitCode).toBe(0);
    await screen.hasWindows(1);
  }
});

test('a minimised window reads nothing, and catches up when it is raised', async () => {
  const home = new Home();
  const [desktop, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  const window = await Window.open(home);
  await window.shows(card('Slots'), '0 of 440 in use');
  await screen.set('add', 'hidden');
  await expect.poll(() => window.driver.executeScript('return document.hidden')).toBe(true);

  // A read that was due already may still land. After that, the tray must get two drawings ahead.
  let count = 0;
  const shown = async () => /\d+ of 440/.exec(await window.text(card('Slots')))?.[0];
  await eventually(async () => {
    const before = await shown();
    for (const next of [count + 1, count + 2]) {
      await home.deploy({ name: `tool-${next}`, execute: 'return 1' });
      await desktop.menuShows(`| ${(count = next)} of 440 slots in use`);
    }
    expect(await shown()).toBe(before);
  });

  await desktop.choose('Open Sigil Console');
  await window.shows(card('Slots'), `${count} of 440 in use`);
});

test('a line of the tray leads to its screen', async () => {
  const home = new Home();
  const desktop = await Desktop.withTray(home);
  const window = await Window.open(home);
  await window.shows('h1', 'Overview');

  await desktop.choose('No open breakers');
  await window.shows('h1', 'Breakers');
  await desktop.choose('Settings');
  await window.shows('section[aria-label=Desktop]', 'Leaves Sigil Console running');
});

test('the tray says that the port is taken', async () => {
  const home = new Home(`127.0.0.1:${(await takePort()).port}`);
  const desktop = await Desktop.withTray(home);
  start(WINDOW, ['--hidden'], home.env);
  await desktop.menuShows('Not serving: the port cannot be opened');
});

test('with no tray on the desktop, the window says so, and closing it quits', async () => {
  const home = new Home();
  const [, screen] = [await Desktop.of(home), await Screen.of(home)];
  const window = await Window.open(home);
  await window.shows('[role=note]', /Closing this window quits.*This desktop has no tray/);
  await window.click('Got it');
  await window.lacks('.banner[role=note]');

  await screen.close();
  await expect.poll(() => window.processes().map(nameOf)).not.toContain('sigil-console');
});

test('with no tray library, a hidden app serves, says so, and waits in the task bar', async () => {
  const home = new Home();
  const [, screen] = [await Desktop.withTray(home), await Screen.of(home)];
  // The loader gives up on a name at the first file that has it.
  const spoilt = join(home.path, 'lib');
  mkdirSync(spoilt);
  for (const name of ['ayatana-appindicator3', 'appindicator3'])
    writeFileSync(join(spoilt, `lib${name}.so.1`), '');

  const app = start(WINDOW, ['--hidden'], { ...home.env, LD_LIBRARY_PATH: spoilt });
  await home.url();
  await expect.poll(app.output).toContain('libayatana-appindicator3 is not installed');
  await expect.poll(() => screen.state()).toContain('HIDDEN');

  await screen.close();
  expect(await app.exitCode).toBe(0);
  expect(app.output()).not.toContain('panicked');
});

test('a tray that starts after the app gets its icon', async () => {
  const home = new Home();
  const desktop = await Desktop.of(home);
  start(WINDOW, ['--hidden'], home.env);
  await home.url();
  await desktop.addTray();
  await desktop.menuShows('Serving on');
});
