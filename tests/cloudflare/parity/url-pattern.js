import { differs, each } from './kit/index.js';

const PARTS = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'];
const parts = (pattern) => PARTS.map((part) => pattern[part]);
const groups = (pathname, path) => new URLPattern({ pathname }).exec({ pathname: path })?.pathname.groups;

export default {
  fromText: () =>
    each(
      [
        ['https://*.a.test/:id'],
        ['http{s}?://a.test:8080/x?q=:q#h'],
        ['/books/:id', 'https://a.test/base?x#y'],
        ['https://É.test/é'],
        ['/relative'],
        [{}],
        [],
        [{ pathname: 'b', baseURL: 'https://a.test/a/' }],
      ],
      (args) => parts(new URLPattern(...args)),
    ),
  invalid: () =>
    each(['/:a/:a', '/(', '/{', '/:', '/(?:a)', '/([)'], (pathname) => new URLPattern({ pathname }).pathname),
  groups: () =>
    each(
      [
        ['/:a/:b?', '/1'],
        ['/:a+', '/1/2/3'],
        ['/x/:a*', '/x'],
        ['/*/x/*', '/1/x/2/3'],
        ['/:id(\\d+)', '/12'],
        ['/:id(\\d+)', '/ab'],
        ['/a{/b}?{.:ext}?', '/a.json'],
        ['/:name.:ext(png|jpg)', '/a.b.png'],
        ['/:a', '/é b'],
        ['/a', '/a/'],
      ],
      (args) => Object.entries(groups(...args) ?? { unmatched: true }).sort(),
    ),
  groupOrder: differs(
    'They come in the order of the pattern, as the standard says.',
    '["year","month","day","slug"]',
    () => Object.keys(groups('/:year/:month/:day/:slug', '/1/2/3/4')),
  ),
  result: () => new URLPattern('https://:sub.a.test/:id').exec('https://x.a.test/1?q#h'),
  inputs: () =>
    each(
      [
        ['/a', 'https://a.test'],
        [new URL('https://a.test/a')],
        [{ pathname: '/a' }],
        ['nope'],
        [],
        [{}, 'https://a.test'],
      ],
      (args) => new URLPattern({ pathname: '/a' }).test(...args),
    ),
  ignoringCase: () =>
    [true, false].map((ignoreCase) =>
      new URLPattern({ pathname: '/a' }, { ignoreCase }).test({ pathname: '/A' }),
    ),
  regularExpressions: () =>
    ['/:a', '/:a(\\d)'].map((pathname) => new URLPattern({ pathname }).hasRegExpGroups),
  defaultPort: () => new URLPattern('https://a.test/*').test('https://a.test:443/x'),
  tag: () => [String(new URLPattern()), URLPattern.name],
};
