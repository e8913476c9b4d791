import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Desktop } from './support/desktop';
import { Home } from './support/home';
import { SIGIL, start, WINDOW } from './support/processes';
import { card, Window } from './support/window';

async function serve(home: Home) {
  const server = start(SIGIL, ['serve'], home.env);
  await expect.poll(server.output).toContain('listening on');
  return async (signal: NodeJS.Signals) => {
    server.child.kill(signal);
    await server.exitCode;
  };
}

test('the window attaches to `sigil serve`, follows it to another port, and takes over when asked', async () => {
  const home = new Home();
  let end = await serve(home);
  const window = await Window.open(home);
  await window.shows(card('Slots'), '0 of 440 in use');
  await home.deploy({ name: 'one', execute: 'return 1' });
  await window.shows(card('Slots'), '1 of 440 in use');
  await window.click('owner--one, normal, next victim');
  await window.click('Evict');
  await expect.poll(() => home.json('/_health')).toMatchObject({ used_slots: 0 });

  await end('SIGTERM');
  await window.shows('[role=alert]', 'sigil serve does not answer');
  end = await serve(home);
  await window.lacks('[role=alert]');

  await end('SIGKILL');
  await window.click('Serve from here');
  await window.lacks('[role=alert]');
  expect(await home.json('/run/one')).toBe(1);
});

test('no token goes to whatever takes the port of a `sigil serve` that has died', async () => {
  const home = new Home();
  const end = await serve(home);
  const { port } = new URL(await home.url());
  const window = await Window.open(home);
  await window.shows(card('Slots'), '0 of 440 in use');

  await end('SIGKILL');
  const heard: IncomingMessage[] = [];
  const stranger = createServer((request, response) => {
    heard.push(request);
    response.end('{}');
  });
  await once(stranger.listen(Number(port), '127.0.0.1'), 'listening');
  onTestFinished(() => void stranger.close());

  await window.goTo('Agents');
  await window.click('Add agent');
  await window.fill('Name', 'ada');
  await window.click('Add');
  await window.shows('dialog', 'is not Sigil Console');
  expect(heard.length).toBeGreaterThan(0);
  expect(heard.filter(({ url, headers }) => url !== '/_health' || headers.authorization)).toEqual([]);
});

test('attached, the tray follows `sigil serve`, its alerts are notified, and quitting leaves it running', async () => {
  const home = new Home();
  home.config += '  upstreams: { gpu: { url: "http://127.0.0.1:1/v1", api: openai } }\n';
  const desktop = await Desktop.withTray(home);
  await serve(home);
  const app = start(WINDOW, ['--hidden'], home.env);
  await desktop.menuShows(`Attached to sigil serve on ${new URL(await home.url()).host}`);

  await home.json('/_api/breakers/hold', { body: { target: 'gpu' } });
  await desktop.menuShows('1 open breaker');
  await expect.poll(() => desktop.notifications).toContainEqual(expect.stringContaining('upstream gpu'));

  await desktop.choose('Quit, and leave sigil serve running');
  expect(await app.exitCode).toBe(0);
  expect(await home.json('/_health')).toMatchObject({ backend: 'local' });
});

test('a hidden launch has an app whose `sigil serve` has ended serve in its place', async () => {
  const home = new Home();
  const desktop = await Desktop.withTray(home);
  const end = await serve(home);
  start(WINDOW, ['--hidden'], home.env);
  await desktop.menuShows('Attached to sigil serve');

  await end('SIGTERM');
  await desktop.menuShows('Not serving: sigil serve has ended');
  expect(await start(WINDOW, ['--hidden'], home.env).exitCode).toBe(0);
  await desktop.menuShows(`Serving on ${new URL(await home.url()).host}`);
});
