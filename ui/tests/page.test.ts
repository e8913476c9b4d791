import { Key } from 'selenium-webdriver';
import { expect, test } from 'vitest';
import { card, openConsole } from './support/window';

test('over IPC and within the policy: add an agent, write a capability, call it, and see it charted and evicted', async () => {
  const { home, window } = await openConsole();
  await window.goTo('Agents');
  await window.driver.executeScript(`
    window.faults = [];
    addEventListener('error', ({ message }) => faults.push(message));
    addEventListener('securitypolicyviolation', (it) => faults.push(it.violatedDirective + ' ' + it.sourceFile));
  `);
  await window.click('Add agent');
  await window.fill('Name', 'ada');
  await window.click('Add');
  const token = await window.copy('the token');
  await window.click('Done');

  await window.goTo('Capabilities');
  await window.click('New capability');
  await window.fill('Name', 'mine');
  await window.choose('Agent', 'ada');
  await window.write('Code', 'const a = 1;\nconst b = ;\nreturn a;');
  await window.click('Deploy');
  await window.shows('.cm-line:has(.cm-lintRange-error)', /^const b = ;$/);
  // The editor's own styles, which need the nonce.
  expect(await window.style('.cm-scroller', 'display')).toBe('flex');

  await window.write('Code', 'console.log("<b>bold</b>"); return "Grüße";');
  await window.press(Key.RETURN, Key.CONTROL);
  await window.click('Try it');
  await window.click('Send');
  await window.shows(card('Answer'), 'Grüße');
  await window.click('Logs');
  await window.shows('[role=log]', 'v1 info <b>bold</b>');

  await window.goTo('Overview');
  await expect.poll(() => window.style('.uplot canvas', 'position')).toBe('relative');
  await window.click('ada--mine, normal, next victim');
  await window.click('Evict');
  await window.shows(card('Slots'), '0 of 440 in use');
  expect((await home.ask('/run/mine', { token })).headers.get('x-sigil-cold-start')).toBe('true');
  await window.shows(card('Slots'), '1 of 440 in use');

  for (const screen of await window.screens()) await window.goTo(screen);
  expect(await window.driver.executeScript('return faults')).toEqual([]);
});

test('an answer comes over IPC as it is sent', async () => {
  const { home, window } = await openConsole();
  const body = 'new ReadableStream({ start: (out) => out.enqueue(new TextEncoder().encode("so far")) })';
  const code = `export default { fetch: () => (setTimeout(() => {}, 600_000), new Response(${body})) }`;
  await home.deploy({ name: 'endless', code, timeout: '10m' });
  await window.click('owner--endless, normal, next victim');
  await window.click('Inspect');
  await window.click('Try it');
  await window.click('Send');
  await window.shows(card('Answer'), 'so far');
  expect(await home.json('/_api/slots')).toMatchObject({ items: [{ in_flight: 1 }] });

  await window.goTo('Agents');
  await expect.poll(() => home.json('/_api/slots')).toMatchObject({ items: [{ in_flight: 0 }] });
});

test('the page may use nothing of Tauri but our commands, and runs no inline script', async () => {
  const { window } = await openConsole();
  await window.shows('h1', 'Overview');

  const refusal = await window.driver.executeScript(
    'return __TAURI_INTERNALS__.invoke("plugin:window|title", { label: "main-1" }).catch(String)',
  );
  expect(refusal).toMatch(/not allowed/);

  const ran = await window.driver.executeScript(`
    document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
    return 'ran' in window;
  `);
  expect(ran).toBe(false);
});

test('in this webview too, a secret is hidden, long numbers stay whole, and code outlasts a reload', async () => {
  const { home, window } = await openConsole();
  await window.goTo('Grants and secrets');
  await window.click('Add secret');
  await expect.poll(() => window.style('dialog textarea', '-webkit-text-security')).toBe('disc');
  await window.click('Cancel');

  await home.deploy({
    name: 'long',
    execute:
      'return new Response("[1234567890123456789]", { headers: { "content-type": "application/json" } })',
  });
  await window.driver.executeScript('location.hash = "#/capabilities/owner--long"');
  await window.click('Try it');
  await window.click('Send');
  await window.shows(card('Answer'), '1234567890123456789');

  await window.goTo('Capabilities');
  await window.click('New capability');
  await window.write('Code', 'return 12345;');
  await window.driver.navigate().refresh();
  await window.shows('.cm-content', 'return 12345;');
});
