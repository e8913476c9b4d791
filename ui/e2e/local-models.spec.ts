import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { button, card, expect, expectAccessible, test } from './support';

test('search by meaning is turned on, tried again after a refusal, shows its download, and is turned off', async ({
  page,
  sigil,
  open,
}) => {
  // It refuses at first, and then sends half of the first file.
  let refuses = true;
  const hub = createServer((request, response) => {
    response.writeHead(refuses ? 403 : 200, { 'content-length': 1000 });
    if (request.method === 'HEAD') response.end();
    else response.write(Buffer.alloc(500));
  }).listen(0, '127.0.0.1');
  try {
    await once(hub, 'listening');
    const set = { 'search.hub': `http://127.0.0.1:${(hub.address() as AddressInfo).port}` };
    await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
    await open('settings/general');
    const meaning = card(page, 'Search by meaning');
    await meaning.getByRole('switch').click();
    await expect(meaning).toContainText(/Failed.*answered 403/s);
    await expectAccessible(page);

    refuses = false;
    await button(meaning, 'Retry now').click();
    await expect(meaning).toContainText(/Downloading.*500 B of/s);
    await expectAccessible(page);

    await meaning.getByRole('switch').click();
    await expect(meaning).toContainText('Agents find capabilities by their words');
    expect(await sigil.json('/_api/search')).toMatchObject({ meaning: { state: 'off' } });
  } finally {
    hub.close().closeAllConnections();
  }
});

test('the first-run guide turns search by meaning on in one click', async ({ page, sigil, open }) => {
  const hub = createServer((_, response) => response.writeHead(403).end()).listen(0, '127.0.0.1');
  try {
    await once(hub, 'listening');
    const set = { 'search.hub': `http://127.0.0.1:${(hub.address() as AddressInfo).port}` };
    await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
    await open();
    const meaning = card(page, 'Search by meaning');
    await expect(meaning).toContainText('90 MB');
    await button(page, 'Turn on search by meaning').click();
    await expect(meaning).toContainText(/answered 403.*Failed/s);
    await expectAccessible(page);
  } finally {
    hub.close().closeAllConnections();
  }
});

test('a toxicity model that a route asks for, and that is missing, shows under its layer', async ({
  page,
  sigil,
  open,
  modelServer,
}) => {
  const set = {
    'toxicity.folder': 'nowhere',
    upstreams: { one: { url: (await modelServer()).url } },
    pools: { default: { upstreams: ['one'] } },
    routes: [{ model: '*', pool: 'default', guard: { toxicity: true } }],
  };
  await sigil.json('/_api/config', { method: 'PATCH', body: { set } });
  await open('breakers/layers/guard');
  await expect(card(page, 'Toxicity model')).toContainText(/Failed.*Its routes answer 503 until it runs/s);
  await expectAccessible(page);
});
