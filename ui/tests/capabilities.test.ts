import { expect, test } from 'vitest';
import { card, openConsole } from './support/window';

test('the list is paged, and a search from any page starts at the first', async () => {
  const { home, window } = await openConsole();
  await home.deploy({ name: 'needle', description: '<i>Finds</i> things', execute: 'return 0' });
  for (let number = 0; number < 55; number++)
    await home.deploy({ name: `hay-${number}`, execute: 'return 0' });

  await window.goTo('Capabilities');
  await window.shows('[aria-label=Pages]', '1 to 50 of 56');
  await window.click('Next page');
  await window.shows('[aria-label=Pages]', '51 to 56 of 56');

  await window.press('/finds');
  await window.shows('tbody', /^owner--needle <i>Finds<\/i> things Normal Resident 0 [^-]*$/);
});

test('removing what others require takes a second yes', async () => {
  const { home, window } = await openConsole();
  await home.deploy({ name: 'base', execute: 'return 1' });
  await home.deploy({ name: 'top', requires: ['base'], execute: 'return deps.base()' });
  await window.goTo('Capabilities');
  await window.click('owner--base');

  await window.click('Remove owner--base');
  await window.click('Remove');
  await window.shows('dialog', 'These will fail without it: owner--top.');
  expect(await home.json('/run/top')).toBe(1);

  await window.click('Remove anyway');
  await window.shows('main', '1 capability');
});

test('what has been typed outlasts a look at another screen', async () => {
  const { window } = await openConsole();
  await window.click('New capability');
  await window.write('Code', 'return 42;');
  await window.goTo('Overview');
  await window.click('New capability');
  await window.shows('[aria-label=Code] .cm-content', /^return 42;$/);
});

test.each([
  ['an answer without end is cut short', 'stream.enqueue(new Uint8Array(65536).fill(120))', undefined],
  [
    'Stop hangs up on a stream',
    'await new Promise((done) => setTimeout(done, 100)); stream.enqueue(new Uint8Array([120]))',
    'Stop',
  ],
])('%s, and its call ends', async (_, pull, button) => {
  const { home, window } = await openConsole();
  const body = `new ReadableStream({ async pull(stream) { ${pull} } })`;
  await home.deploy({ name: 'endless', code: `export default { fetch: () => new Response(${body}) }` });
  await window.goTo('Capabilities');
  await window.click('owner--endless');
  await window.click('Try it');
  await window.click('Send');

  await window.shows(card('Answer'), button ? 'xx' : 'only its start was read');
  if (button) await window.click(button);
  await expect.poll(() => home.json('/_api/slots')).toMatchObject({ items: [{ in_flight: 0 }] });
});
