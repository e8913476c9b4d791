import { expect, test } from 'vitest';
import { Home } from './support/home';
import { takePort } from './support/processes';
import { card, openConsole, Window } from './support/window';

const withSlots = (slots: number | string) => `sigil: { listen: "127.0.0.1:0", local: { slots: ${slots} } }`;

test('an edit is checked as it is typed, and takes effect when it is saved', async () => {
  const { home, window } = await openConsole();
  await home.deploy({ name: 'first', execute: 'return 1' });
  await window.goTo('Settings');

  await window.write('Configuration', `# Mine.\n${withSlots('many')}`);
  await window.shows(`${card('config.yaml')} [role=alert]`, /Line 2.*slots/);
  await window.shows('.cm-line:has(.cm-lintRange-error)', 'slots: many');

  await window.write('Configuration', withSlots(1));
  await window.click('Save');
  await window.shows(card('In force'), 'local.slots 1 ');
  expect(home.config).toBe(withSlots(1));

  await window.goTo('Overview');
  await home.deploy({ name: 'second', execute: 'return 2' });
  await window.shows(card('Latest evictions'), 'owner--first Its slot was needed for owner--second');
});

test('a file that changes under an edit is replaced only when the owner says so', async () => {
  const { home, window } = await openConsole();
  await window.goTo('Settings');
  await window.write('Configuration', withSlots(7));

  home.config = withSlots(9);
  await window.shows(card('The newer file'), 'slots: 9');
  await window.shows(card('config.yaml'), 'slots: 7');

  await window.click('Replace it with mine');
  await window.shows(card('In force'), 'local.slots 7 ');
  expect(home.config).toBe(withSlots(7));
});

test('an invalid file raises a banner, which goes when it is mended', async () => {
  const { home, window } = await openConsole();
  await home.url();

  home.config = 'sigil:\n  listen: 127.0.0.1:0\n  local: { slot: 3 }\n';
  await window.shows('[role=alert]', /configuration file is invalid.*Line 3.*slots/);
  home.config = withSlots(3);
  await window.lacks('[role=alert]');
  await window.shows(card('Slots'), '0 of 3 in use');
});

test('a taken port is named, and one click moves to the port on offer', async () => {
  const { port } = await takePort();
  const home = new Home(`127.0.0.1:${port}`);
  const window = await Window.open(home);
  await window.shows('[role=alert]', new RegExp(`Agents cannot connect.*${port}`));

  const offer = await window.text('[role=alert] button');
  await window.click(offer);
  await window.lacks('[role=alert]');

  const address = offer.replace('Use ', '');
  expect(home.config).toContain(address);
  expect(await window.copy('the proxy address')).toBe(`http://${address}`);
  expect(await home.json('/_health')).toMatchObject({ backend: 'local' });
});
