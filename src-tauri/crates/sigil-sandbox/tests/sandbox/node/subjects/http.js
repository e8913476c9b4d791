import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';

import { all, differs } from '../kit.js';

const answerTo = async (request) => (await once(request, 'response'))[0];

function record(emitter, events, ...names) {
  for (const name of names) emitter.on(name, (error) => events.push(error?.code ?? name));
}

export default {
  async gets({ url }) {
    const response = await new Promise((done) => http.get(`${url}/a?b=1`, { auth: 'ann:secret' }, done));
    const { statusCode, statusMessage, headers } = response;
    return [
      statusCode,
      statusMessage,
      headers['x-method'],
      headers['x-path'],
      headers['x-authorization'],
      await text(response),
      response.complete,
    ];
  },
  async postsWithOptions({ url }) {
    const { hostname, port } = new URL(url);
    const request = http.request({
      hostname,
      port,
      path: '/p',
      method: 'post',
      headers: { 'X-Status': 404, 'reply-set-cookie': 'a=1' },
    });
    request.setHeader('Reply-A', ['1', '2']);
    request.write('é');
    const response = await answerTo(request.end(Buffer.from('!')));
    const { a, 'set-cookie': cookies, 'x-method': method } = response.headers;
    return [
      request.getHeaderNames(),
      request.getHeader('x-status'),
      response.statusCode,
      a,
      cookies,
      method,
      await text(response),
    ];
  },
  async takesAPipe({ url }) {
    const request = Readable.from(Array(40).fill(Buffer.alloc(10_000))).pipe(
      http.request(url, { method: 'PUT' }),
    );
    return (await buffer(await answerTo(request))).length;
  },
  async neitherRedirectsNorDecodes({ url }) {
    const headers = { 'x-status': 302, 'reply-location': '/next', 'reply-content-encoding': 'gzip' };
    const response = await answerTo(http.request(url, { method: 'POST', headers }).end(gzipSync('packed')));
    return [response.statusCode, response.headers.location, gunzipSync(await buffer(response))];
  },
  async events({ url }) {
    const events = [];
    const request = http.get(url, (response) => record(response.resume(), events, 'end'));
    record(request, events, 'socket', 'finish', 'response', 'error');
    await once(request, 'close');
    await new Promise(setImmediate);
    return events;
  },
  async timesOut({ url }) {
    const events = [];
    const request = http.get(`${url}/hang`, { timeout: 5 });
    record(request, events, 'timeout', 'error', 'close');
    await new Promise((done) => request.on('timeout', () => request.destroy()).on('close', done));
    return events;
  },
  refuses: ({ url }) =>
    all(
      () => answerTo(http.get(`${url}/hang`, { signal: AbortSignal.timeout(5) })),
      () => https.get(url),
      () => http.get('nonsense'),
      () => http.get(url, { path: '/a b' }),
      () => http.get(url, { headers: { 'a b': 1 } }),
      () => http.get(url, { headers: { a: '\n' } }),
    ),
  agents() {
    class Kept extends https.Agent {}
    return [
      new Kept({ keepAlive: true }).keepAlive,
      http.Agent().defaultPort,
      https.globalAgent.protocol,
      http.STATUS_CODES[404],
    ];
  },
  offersNoZstandard: differs('It could not be unpacked.', 'gzip, br', async ({ url }) => {
    const request = http.get(url, { headers: { 'accept-encoding': 'gzip, zstd, br' } });
    (await answerTo(request)).resume();
    return request.getHeader('accept-encoding');
  }),
  rawHeaders: differs('Names are in lower case, and sorted.', 'false', async ({ url }) =>
    (await answerTo(http.get(url))).resume().rawHeaders.includes('Date'),
  ),
};
