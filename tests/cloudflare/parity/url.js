import { after, differs, each } from './kit/index.js';

export default {
  urlParts: () => {
    const u = new URL('HTTPS://u:p@É.test:8443/a/../b c?d e#f g');
    return [
      u.href,
      u.origin,
      u.protocol,
      u.username,
      u.password,
      u.host,
      u.hostname,
      u.port,
      u.pathname,
      u.search,
      u.hash,
    ];
  },
  urlBases: () =>
    each(
      [
        ['../x', 'http://a.test/b/c/d'],
        ['x'],
        ['http://a.test', 'nope'],
        ['//b.test', new URL('https://a.test')],
      ],
      (args) => new URL(...args),
    ),
  urlStatics: () => [
    URL.canParse('nope'),
    URL.canParse('x', 'http://a.test'),
    URL.parse('nope'),
    URL.parse('a:b'),
  ],
  urlSetters: () =>
    each(
      Object.entries({
        protocol: 'https',
        host: 'b.test:81',
        hostname: 'b c',
        port: 'x',
        pathname: 'p q',
        search: 'a b',
        hash: '',
        username: 'é',
        href: 'nope',
      }),
      ([part, value]) => after(new URL('http://a.test:443/#h'), (u) => (u[part] = value)),
    ),
  urlAndItsParams: () => {
    const u = new URL('http://a.test/?a=1');
    const p = u.searchParams;
    p.append('b', '?');
    const first = u.href;
    u.search = 'c=3';
    const second = [...p];
    p.delete('c');
    return [first, second, u.href];
  },
  paramsInit: () =>
    each(
      ['?a=1&&b', { a: [1, 2] }, [['a', 1]], [['a']], new URLSearchParams('a=1'), '%zz=%ff+%2B', '??a'],
      (init) => [...new URLSearchParams(init)],
    ),
  paramsChanges: () =>
    String(
      after(
        new URLSearchParams('b=1&a=2&b=3&a=4&c=5&c=6'),
        (p) => (p.set('b', '*~ é\ud800'), p.delete('c', 5), p.sort()),
      ),
    ),
  paramsHas: () => [new URLSearchParams('a=1').has('a', 2), new URLSearchParams('a=1').has('a', 1)],
  unusualUrls: () =>
    each(
      [
        "http://a.test/a^b|c{d}`?x^|{}'#`",
        'web+x://h:1/a b?c d',
        'blob:https://a.test/x',
        'http://0x7f.1/',
        'http://[::ffff:1.2.3.4]/',
        'http://a.test/%2e%2E/x',
        'http://a.test\\b',
        'postgres://u:p%40@h:5432/db',
        'ws://a.test:80',
        's3://Bucket/k',
        'http://😀.test',
      ],
      (text) => {
        const { href, origin, host, pathname } = new URL(text);
        return [href, origin, host, pathname];
      },
    ),
  paramsIgnoreASubclass() {
    class Loud extends URLSearchParams {
      append = () => null.append;
      entries = () => null.entries;
    }
    const params = new Loud('a=1');
    params.set('b', '2');
    return [[...params], [...params.keys()], [...params.values()]];
  },
  spaceEndingAnOpaquePath: differs('The `url` crate leaves it unescaped.', 'a:b #c', () => new URL('a:b #c')),
  driveLetterWithABar: differs('The `url` crate keeps the bar.', 'C|', () => new URL('file:///C|/a')),
  invalidPunycode: differs('The `url` crate refuses it.', 'TypeError', () => new URL('https://xn--a.test')),
};
