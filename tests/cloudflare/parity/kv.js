// workerd's binding is real, and the store behind it is the double's. Each case has keys of its own.

import { attempt, differs, each, streamOf, utf8 } from './kit/index.js';

/** In 2038, just under the largest that KV takes. */
const LATER = 2_147_000_000;
const namesIn = (page) => page.keys.map((key) => key.name);

const cases = {
  missing: (store) =>
    Promise.all([
      each(['text', 'json', 'arrayBuffer', 'stream'], (type) => store.get('none', type)),
      store.getWithMetadata('none'),
      store.delete('none'),
      store.list({ prefix: 'none' }),
    ]),
  types: async (store) => {
    const written = await store.put('types', '{"é":[1]}');
    const types = [undefined, 'text', 'json', 'arrayBuffer', { type: 'json' }, { cacheTtl: 60 }, {}, null];
    return [
      written,
      await each([...types, 'blob', 'JSON', { type: 'bytes' }, 5], (type) => store.get('types', type)),
      await new Response(await store.get('types', 'stream')).text(),
    ];
  },
  values: (store) =>
    each(
      ['', 5, true, null, undefined, 5n, { a: 1 }, [1], new Date(0), new Blob(['a']), new String('a')].concat(
        [
          utf8('abc').subarray(1),
          utf8('abc').buffer,
          new DataView(utf8('abc').buffer, 2),
          new Uint16Array([1]),
          streamOf(utf8('a'), utf8('b')),
          streamOf('text'),
          new Response('body').body,
        ],
      ),
      async (value) => {
        await store.put('values', value);
        return store.get('values', 'arrayBuffer');
      },
    ),
  oddText: (store) =>
    each([new Uint8Array([0xef, 0xbb, 0xbf, 0x31]), new Uint8Array([0xff, 0x61]), 'a\0b'], async (value) => {
      await store.put('odd', value);
      return each(['text', 'json'], (type) => store.get('odd', type));
    }),
  falsyJson: (store) =>
    each(['0', 'false', 'null', '""', '', 'no'], async (value) => {
      await store.put('falsy', value);
      return [await store.get('falsy', 'json'), await store.getWithMetadata('falsy', 'json')];
    }),
  keys: (store) =>
    each(
      ['k/a b?c#d%20', 'k/../é😀', 5, null, undefined, {}, '', '.', '..', 'k'.repeat(512), 'é'.repeat(257)],
      async (key) => [
        await attempt(() => store.put(key, 'v')),
        await attempt(() => store.get(key)),
        await attempt(() => store.delete(key)),
      ],
    ),
  metadata: (store) =>
    each(
      [{ a: 'é😀', at: new Date(0) }, [1], 'text', 0, false, null, undefined, 1n, 'x'.repeat(1023)],
      async (metadata) => {
        await store.put('metadata', 'v', { metadata });
        return [await store.getWithMetadata('metadata'), (await store.list({ prefix: 'metadata' })).keys];
      },
    ),
  writingAgainDropsTheRest: async (store) => {
    await store.put('again', 'a', { metadata: 1, expirationTtl: 60 });
    await store.put('again', 'b');
    return [await store.get('again'), (await store.list({ prefix: 'again' })).keys];
  },
  expiry: (store) =>
    each(
      [60, 90.5, '120', 59, 0, -1, NaN, 'soon', null, undefined, 2 ** 31]
        .map((expirationTtl) => ({ expirationTtl }))
        .concat([LATER, LATER + 0.5, 1, LATER * 1000].map((expiration) => ({ expiration })))
        .concat({ expiration: 1, expirationTtl: 60 }),
      async (options) => {
        await store.put('expiry', 'v', options);
        return typeof (await store.list({ prefix: 'expiry' })).keys[0].expiration;
      },
    ),
  listing: async (store) => {
    for (const key of ['b', 'a', 'B', 'a/1', 'a_', 'a%', 'é', '10', '9']) await store.put(`list:${key}`, key);
    return each(
      [
        {},
        { prefix: 'list:a' },
        { prefix: 'list:a%' },
        { prefix: 'LIST:' },
        { cursor: null },
        { cursor: '' },
      ].concat([2, 9, 0, -1, '3', 1000, null].map((limit) => ({ limit }))),
      async (options) => {
        const page = await store.list({ prefix: 'list:', ...options });
        return [namesIn(page).join(), page.list_complete, typeof page.cursor, Object.keys(page)];
      },
    );
  },
  paging: async (store) => {
    await Promise.all(Array.from({ length: 7 }, (_, index) => store.put(`page:${index}`, '')));
    const pages = [];
    let cursor;
    do {
      const page = await store.list({ prefix: 'page:', limit: 3, cursor });
      await store.delete(page.keys[0].name);
      pages.push(namesIn(page));
      cursor = page.cursor;
    } while (cursor);
    return pages;
  },
  severalKeys: async (store) => {
    await store.put('bulk:a', '{"a":1}', { metadata: { m: 1 } });
    await store.put('bulk:b', '2');
    const keys = ['bulk:a', 'bulk:none', 'bulk:b'];
    return each([undefined, 'json', { type: 'text' }], async (type) => [
      await store.get(keys, type),
      await store.getWithMetadata(keys, type),
    ]);
  },
  rejectsAndNeverThrows: (store) =>
    each(['get', 'put', 'delete'], (method) =>
      store[method]('', 'text').catch((error) => `rejected ${error.name}`),
    ),
  metadataOfNoKey: differs('It rejects, as the other methods do.', 'rejected', (store) =>
    store.getWithMetadata('').catch(() => 'rejected'),
  ),
  shape: (store) => [String(store), Object.keys(store), JSON.stringify(store)],
};

export default Object.fromEntries(
  Object.entries(cases).map(([name, step]) => [
    name,
    Object.assign((request, env) => step(env.STORE), { difference: step.difference }),
  ]),
);
