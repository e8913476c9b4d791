import { expect, test } from 'vitest';
import { Home } from './support/home';
import { SIGIL, start } from './support/processes';
import { card, Window } from './support/window';

async function serve() {
  const home = new Home();
  const server = start(SIGIL, ['serve'], home.env);
  const { url: link } = (await home.json('/_api/sign-in/link', { method: 'POST' })) as { url: string };
  return { home, server, link, tab: await Window.browser(home) };
}

test('a link signs a tab in once, and leaves the address bar', async () => {
  const { home, link, tab } = await serve();
  await tab.driver.get(link);
  await tab.shows(card('Slots'), '0 of 440 in use');
  expect(await tab.driver.getCurrentUrl()).toBe(`${await home.url()}/_console/`);

  await tab.driver.navigate().refresh();
  await tab.shows(card('Slots'), '0 of 440 in use');
  await home.deploy({ name: 'live', execute: 'return 1' });
  await tab.shows(card('Slots'), '1 of 440 in use');

  await tab.driver.executeScript('sessionStorage.clear()');
  await tab.driver.get(link);
  await tab.shows('[role=alert]', 'used already');
});

test("the owner's token signs in and is not kept, and an agent's is refused", async () => {
  const { home, tab } = await serve();
  const agent = (await home.json('/_api/agents', { body: { name: 'ada' } })) as { token: string };
  const signIn = async (token: string) => {
    await tab.driver.get(`${await home.url()}/_console/`);
    await tab.fill('Or paste the owner’s token', token);
    await tab.click('Sign in');
  };

  await signIn(agent.token);
  await tab.shows('[role=alert]', 'not the owner’s token');
  await signIn(home.ownerToken);
  await tab.shows('h1', 'Overview');
  expect(
    await tab.driver.executeScript('return JSON.stringify([sessionStorage, localStorage])'),
  ).not.toContain(home.ownerToken);
});

test('a lost connection is shown, and is tried again until the port answers', async () => {
  const { home, server, link, tab } = await serve();
  await tab.driver.get(link);
  await tab.shows(card('Slots'), '0 of 440 in use');

  server.child.kill('SIGKILL');
  await tab.shows('[role=alert]', 'The connection is lost');
  await tab.shows(card('Slots'), '0 of 440 in use');

  start(SIGIL, ['serve', '--listen', new URL(link).host], home.env);
  await tab.shows('[role=alert]', 'This sign-in has ended');
});

test("a capability's redirect is not followed with the owner's token", async () => {
  const { home, link, tab } = await serve();
  const redirect = 'new Response(null, { status: 307, headers: { location: "/_api/agents" } })';
  await home.deploy({
    name: 'moved',
    code: `export default { fetch: () => ${redirect} }`,
    examples: [{ name: 'unasked' }],
  });
  await tab.driver.get(link);
  await tab.click('owner--moved, normal, next victim');
  await tab.click('Inspect');
  await tab.click('Try it');
  await tab.click('Send');

  await tab.shows(card('Answer'), 'It answered with a redirect');
  expect(await home.json('/_api/agents')).toEqual({ items: [] });
});
