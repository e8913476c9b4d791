import { each } from './kit/index.js';

export default {
  responseDefaults: () => {
    const r = new Response();
    return [r.status, r.statusText, r.ok, r.type, r.url, r.redirected, r.body, [...r.headers]];
  },
  responseStatuses: () =>
    each([99, 101, 200, '404', 599.9, 600, NaN], (status) => new Response(null, { status }).status),
  responseBodiless: () => each(['x', '', null], (body) => new Response(body, { status: 204 }).body),
  responseStatusText: () =>
    each(['Fine', 'a\nb'], (statusText) => new Response('', { statusText }).statusText),
  responseError: () => [Response.error().status, Response.error().type, Response.error().ok],
  responseRedirect: () =>
    each(
      [['/x'], ['http://a.test', 200], ['http://a.test', 308]],
      (args) => Response.redirect(...args).status,
    ),
  responseJson: () => each([undefined, 1n, { a: '\ud800' }], (value) => Response.json(value).text()),
  responseJsonType: () => [...Response.json(1, { headers: { 'Content-Type': 'a/b' } }).headers],
  responseAsInit: () => {
    const r = new Response('y', new Response('x', { status: 201, statusText: 'Made', headers: { a: 1 } }));
    return [r.status, r.statusText, [...r.headers]];
  },
  responseSubclass: () => {
    class Mine extends Response {}
    return new Mine('x').text();
  },
};
