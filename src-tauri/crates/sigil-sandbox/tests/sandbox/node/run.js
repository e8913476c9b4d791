// Prints Node's answers to the cases of one subject: `node run.js SUBJECT`, in an empty folder.

import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

import { attempt, show } from './kit.js';

const name = process.argv[2];
const file = new URL(`subjects/${name}.js`, import.meta.url);

// The same as `reflect` in mod.rs.
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.url === '/hang') return;
  const headers = ['x-method', request.method, 'x-path', request.url];
  for (const [header, value] of Object.entries(request.headers)) {
    if (header.startsWith('reply-')) headers.push(header.slice('reply-'.length), value);
    if (header === 'authorization') headers.push('x-authorization', value);
  }
  response.writeHead(Number(request.headers['x-status'] ?? 200), headers).end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

const root = process.cwd();
const cases = [];
for (const [key, step] of Object.entries((await import(file)).default)) {
  process.chdir(mkdtempSync(`${root}/case-`));
  cases.push({ name: key, difference: step.difference, answer: show(await attempt(() => step({ url }))) });
}

const subject = readFileSync(file, 'utf8').replace(/^import .*kit\.js';$/m, '');
const kit = readFileSync(new URL('kit.js', import.meta.url), 'utf8');
const code = `${subject.replace(/^export default /m, 'const cases = ')}
${kit.replace(/^export /gm, '')}
export default {
  async fetch(request) {
    const step = cases[request.url.slice(request.url.lastIndexOf('/') + 1)];
    return new Response(show(await attempt(() => step({ url: 'http://127.0.0.1:1' }))));
  },
};`;
console.log(JSON.stringify({ name, code, bindings: [], cases }));
server.close().closeAllConnections();
