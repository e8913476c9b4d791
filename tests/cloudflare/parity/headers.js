import { each } from './kit/index.js';

export default {
  headersInit: () =>
    each(
      [null, 'a', [['a']], [['a', 1, 2]], new Map([['B', 1]]), { a: undefined }, [['a', ' \t1\n']]],
      (init) => [...new Headers(init)],
    ),
  headersUnicode: () => new Headers({ a: 'é✓' }).get('a'),
  headersBadName: () => each(['get', 'has', 'delete'], (method) => new Headers()[method]('a b')),
  headersOrder: () => {
    const h = new Headers([
      ['b', 1],
      ['a', 2],
      ['B', 3],
      ['set-cookie', 4],
      ['set-cookie', 5],
    ]);
    return [[...h], [...h.keys()], [...h.values()]];
  },
  headersGetAll: () =>
    each(['Set-Cookie', 'a'], (name) => new Headers({ 'set-cookie': 1, a: 2 }).getAll(name)),
  headersCopyIsApart: () => {
    const a = new Headers({ x: 1 });
    const b = new Headers(a);
    a.set('x', 2);
    b.append('y', 3);
    return [[...a], [...b]];
  },
  headersValueLikeAName: () => [...new Response('x', { headers: { a: 'content-type' } }).headers],
  headersImmutable: (request) =>
    each(
      [request, request.clone(), new Request(request), Response.redirect('http://a.test'), Response.error()],
      (owner) => owner.headers.set('a', 1),
    ),
};
