import { Hono } from 'hono';
import { basicAuth } from 'hono/basic-auth';
import { compress } from 'hono/compress';
import { getSignedCookie, setSignedCookie } from 'hono/cookie';
import { cors } from 'hono/cors';
import { etag } from 'hono/etag';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { jwt, sign } from 'hono/jwt';
import { streamSSE } from 'hono/streaming';
import { validator } from 'hono/validator';

import { after, each } from './kit/index.js';

const SECRET = 'a secret for this case';

const app = new Hono()
  .use('/api/*', cors({ origin: 'https://a.test' }), etag())
  .get('/api/users/:id{[0-9]+}', (c) => c.json({ id: c.req.param('id'), tags: c.req.queries('tag') }))
  .post(
    '/api/users',
    validator('json', (body, c) => (body.name ? body : c.text('no name', 422))),
    (c) => c.json(c.req.valid('json'), 201),
  )
  .post('/upload', async (c) => {
    const { title, file } = await c.req.parseBody();
    return c.json([title, file.name, await file.text()]);
  })
  .get('/page', (c) => c.html(html`<p>${c.req.query('q')}</p>`))
  .get('/events', (c) =>
    streamSSE(c, async (stream) => {
      for (const id of ['1', '2']) {
        await stream.writeSSE({ id, data: 'a\nb' });
        await stream.sleep(1);
      }
    }),
  )
  .get('/packed', compress(), (c) => c.text('abc'.repeat(1000)))
  .get('/basic', basicAuth({ username: 'é', password: 'p' }), (c) => c.text('in'))
  .get('/token', jwt({ secret: SECRET, alg: 'HS256' }), (c) => c.json(c.get('jwtPayload')))
  .get('/cookie', async (c) => {
    await setSignedCookie(c, 'id', '7', SECRET, { httpOnly: true, expires: new Date(0) });
    return c.json(await getSignedCookie(c, SECRET));
  })
  .get('/teapot', () => {
    throw new HTTPException(418, { message: 'short and stout' });
  });

async function ask(path, init) {
  const response = await app.fetch(new Request(`http://tool.test${path}`, init));
  return [response.status, [...response.headers], await response.text()];
}

const json = (body) => ({ method: 'POST', body, headers: { 'content-type': 'application/json' } });
const authorized = (path, authorization) => ask(path, { headers: { authorization } });

export default {
  routes: () => each(['/api/users/7?tag=a&tag=%C3%A9', '/api/users/bob', '/page?q=<b>', '/teapot'], ask),
  incomingRequest: async (request, env, ctx) => (await app.fetch(request, env, ctx)).status,
  preflight: () => ask('/api/users', { method: 'OPTIONS', headers: { origin: 'https://a.test' } }),
  notModified: async () =>
    ask('/api/users/7', {
      headers: { 'if-none-match': (await app.request('/api/users/7')).headers.get('etag') },
    }),
  validation: () => each(['{"name":"Zoë"}', '{}', '{'], (body) => ask('/api/users', json(body))),
  upload: () => {
    const body = after(new FormData(), (form) => form.set('title', 'é'));
    body.set('file', new File(['1,2'], 'a.csv'));
    return ask('/upload', { method: 'POST', body });
  },
  events: () => ask('/events'),
  packed: async () => {
    const { headers, body } = await app.request('/packed', { headers: { 'accept-encoding': 'gzip' } });
    return [
      [...headers],
      (await new Response(body.pipeThrough(new DecompressionStream('gzip'))).text()).length,
    ];
  },
  basic: () => each(['Basic w6k6cA==', 'Basic YTpi'], (value) => authorized('/basic', value)),
  token: async () =>
    each([await sign({ sub: 'a' }, SECRET), await sign({}, 'other')], (token) =>
      authorized('/token', `Bearer ${token}`),
    ),
  cookie: async () =>
    ask('/cookie', {
      headers: { cookie: (await app.request('/cookie')).headers.get('set-cookie').split(';')[0] },
    }),
};
