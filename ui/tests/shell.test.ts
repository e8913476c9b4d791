import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from './support/home';
import { sessionOf, SIGIL, start, WINDOW } from './support/processes';
import { card, openConsole, Window } from './support/window';

test('a second launch leaves the home to the first', async () => {
  const { home, window } = await openConsole();
  await window.shows('h1', 'Overview');

  const second = start(WINDOW, [], home.env);
  expect(await second.exitCode).toBe(0);
  await expect.poll(second.output).toContain('open already');
  expect(await home.json('/_health')).toMatchObject({ backend: 'local' });
});

test('a home that `sigil serve` has is explained, and can be taken over once that has quit', async () => {
  const home = new Home();
  const serve = start(SIGIL, ['serve'], home.env);
  await home.url();
  const window = await Window.open(home);
  await window.shows('h1', 'could not start');
  await window.shows('[role=alert]', home.path);

  serve.child.kill('SIGTERM');
  await serve.exitCode;
  await window.click('Try again');
  await window.shows(card('Slots'), '0 of 440 in use');
});

test('a quit signal lets a running call finish, and leaves no process behind', async () => {
  const home = new Home();
  const app = start(WINDOW, [], home.env);
  await home.deploy({
    name: 'slow',
    execute: 'await new Promise((done) => setTimeout(done, 2000)); return 7',
  });
  const { sandbox_pid: sandbox } = (await home.json('/_api/status')) as { sandbox_pid: number };
  expect(sessionOf(sandbox)).toBeDefined();

  const running = home.json('/run/slow');
  await expect.poll(() => home.json('/_api/slots')).toMatchObject({ items: [{ in_flight: 1 }] });
  app.child.kill('SIGTERM');

  expect(await running).toBe(7);
  expect(await app.exitCode).toBe(0);
  await expect.poll(app.survivors).toEqual([]);
  expect(sessionOf(sandbox)).toBeUndefined();
});

test('the page may use nothing of Tauri but our commands, and runs no inline script', async () => {
  const { window } = await openConsole();
  await window.shows('h1', 'Overview');

  const refusal = await window.driver.executeScript(
    'return __TAURI_INTERNALS__.invoke("plugin:window|title", { label: "main" }).catch(String)',
  );
  expect(refusal).toMatch(/not allowed/);

  const ran = await window.driver.executeScript(`
    document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
    return 'ran' in window;
  `);
  expect(ran).toBe(false);
});

test('a home that cannot be used is explained in the window', async () => {
  const home = new Home();
  const file = join(home.path, 'config.yaml');
  const window = await Window.open({ env: { ...home.env, SIGIL_HOME: file } });
  await window.shows('[role=alert]', `${file} cannot be used`);
});

test('with no display, the way to run without one is named', async () => {
  const app = start(WINDOW, [], { ...new Home().env, DISPLAY: undefined });
  expect(await app.exitCode).toBe(1);
  await expect.poll(app.output).toContain('sigil serve');
});
