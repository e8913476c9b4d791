import { attempt, differs, each } from './kit/index.js';

const post = (init) => new Request('http://a.test/', { method: 'POST', body: 'x', ...init });

export default {
  requestUrls: () =>
    each(['/x', 'HTTP://A.test#h', new URL('http://a.test/é')], (url) => new Request(url).url),
  requestMethods: () =>
    each(['patch', 'post', 'a b'], (method) => new Request('http://a.test', { method }).method),
  requestDefaults: (request) => {
    const r = new Request('http://a.test');
    return [r.method, r.redirect, r.body, r.bodyUsed, r.signal.aborted, request.redirect, request.body];
  },
  requestGetBody: () =>
    each(
      [{ method: 'GET' }, { method: 'HEAD' }, { method: 'GET', body: null }],
      (init) => new Request(post(), init).body,
    ),
  requestMovesItsBody: async () => {
    const a = post();
    const b = new Request(a);
    return [a.bodyUsed, await b.text(), await attempt(() => a.text())];
  },
  requestFromUsed: async () => {
    const a = post();
    await a.text();
    return each([undefined, { body: 'y' }], (init) => new Request(a, init).text());
  },
  requestAsInit: async () => {
    const b = new Request('http://b.test', post({ headers: { a: 1 } }));
    return [b.method, b.url, [...b.headers], await b.text()];
  },
  requestNewHeaders: () => [...new Request(post(), { headers: { a: 1 } }).headers],
  requestSignal: () =>
    each([AbortSignal.abort(), null, {}], (signal) => new Request(post({ signal })).signal.aborted),
  requestRedirect: () => each(['manual', 'nope'], (redirect) => post({ redirect }).redirect),
  requestOptions: () =>
    each(
      [
        { cache: 'no-store' },
        { cache: 'force-cache' },
        { integrity: 'x' },
        { keepalive: true, mode: 'cors' },
        { cf: { a: 1 } },
      ],
      (init) => {
        const { cache, integrity, keepalive, cf } = post(init).clone();
        return [cache, integrity, keepalive, cf];
      },
    ),
  redirectError: differs(
    'The mode is in the standard, and workerd has it only behind a flag.',
    'error',
    () => post({ redirect: 'error' }).redirect,
  ),
  dataUrls: () =>
    each(
      [
        'data:,a%20%ff#b',
        'data:Text/HTML; charset=x;base64,YQ==',
        'data:;base64,YQ',
        'data:a',
        'data:;x=y,é',
      ],
      async (url) => {
        const response = await fetch(url);
        return [response.status, response.statusText, [...response.headers], await response.bytes()];
      },
    ),
};
