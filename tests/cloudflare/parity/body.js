import { attempt, each, streamOf, utf8 } from './kit/index.js';

export default {
  bodyKinds: () =>
    each(
      [
        { a: 1 },
        5,
        true,
        new DataView(utf8('abc').buffer, 1),
        utf8('abc').buffer,
        new URLSearchParams('a=b c'),
        ['a'],
        [utf8('a')],
      ],
      (body) => new Response(body).text(),
    ),
  bodyBuiltUp: async () => {
    let text = '';
    for (let i = 0; i < 5000; i++) text = `${i}é` + text + 'a'.repeat(20);
    return [(await new Response(text).bytes()).length, new URLSearchParams({ text }).toString().length];
  },
  bodyTypes: () =>
    ['', utf8(''), new URLSearchParams(), streamOf()].map((body) =>
      new Response(body).headers.get('content-type'),
    ),
  bodyIsCopied: () => {
    const bytes = utf8('a');
    const r = new Response(bytes);
    bytes[0] = 98;
    return r.text();
  },
  bodyBom: () => each(['text', 'json', 'bytes'], (method) => new Response('\ufeff1')[method]()),
  bodyMalformed: () => new Response(Uint8Array.of(97, 0xe2, 0x82, 98, 0xff)).text(),
  bodyNull: async () => {
    const r = new Response();
    return [await r.text(), r.bodyUsed, (await r.arrayBuffer()).byteLength, await attempt(() => r.json())];
  },
  bodyLocked: () => {
    const r = new Response('a');
    r.body.getReader();
    return Promise.all([r.bodyUsed, attempt(() => r.text()), attempt(() => r.clone())]);
  },
  bodyUsed: async () => {
    const r = new Response('a');
    await r.text();
    return [r.body.locked, await attempt(() => new Response(r.body))];
  },
  bodyUsedByReading: async () => {
    const r = new Response('a');
    await r.body.getReader().read();
    return r.bodyUsed;
  },
  bodyUsedByCancel: async () => {
    const r = new Response(streamOf(utf8('a')));
    await r.body.cancel();
    return r.bodyUsed;
  },
  bodyPassedOn: async () => {
    const a = new Response('a');
    const b = new Response(a.body);
    return [a.bodyUsed, await b.text(), a.bodyUsed];
  },
  bodyCloned: () =>
    each(['a', utf8('a'), streamOf(utf8('a'))], async (body) => {
      const a = new Response(body);
      const b = a.clone();
      (await a.bytes())[0] = 98;
      return b.text();
    }),
  bodyClonedAfterAsking: async () => {
    const a = new Response('a');
    void a.body;
    const b = a.clone();
    return [await a.text(), await b.text()];
  },
  bodyByob: async () => {
    const reader = new Response('abc').body.getReader({ mode: 'byob' });
    const read = async () => (await reader.read(new Uint8Array(2))).value?.length ?? 0;
    return [await read(), await read(), await read()];
  },
  bodyEmptyStream: async () => (await new Response('').body.getReader().read()).done,
  bodyOfStrings: () => new Response(streamOf('a')).text(),
  bodyOfGenerator: () =>
    new Response(
      (async function* () {
        yield utf8('a');
      })(),
    ).text(),
};
