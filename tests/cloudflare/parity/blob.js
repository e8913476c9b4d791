import { after, attempt, bytesOf, differs, each, utf8 } from './kit/index.js';

const facts = async (blob) => [blob.size, blob.type, await blob.text()];

export default {
  empty: () => each([undefined, [], null, 'text', {}, 5], (parts) => facts(new Blob(parts))),
  parts: () =>
    each(
      [
        ['é', utf8('b'), utf8('c').buffer, new DataView(utf8('xd').buffer, 1), new Blob(['e'])],
        [1, null, undefined, {}, [1, 2]],
        new Set(['a', 'b']),
        utf8('ab'),
      ],
      (parts) => facts(new Blob(parts)),
    ),
  types: () =>
    each(
      ['Text/HTML; Charset=UTF-8', 'é', 'a\nb', '', 5, null, undefined],
      (type) => new Blob([], { type }).type,
    ),
  partsAreCopied: () => {
    const bytes = utf8('a');
    return after(new Blob([bytes]), () => bytes.fill(98)).text();
  },
  readsAreCopies: async () => {
    const blob = new Blob(['a']);
    (await blob.bytes()).fill(98);
    new Uint8Array(await blob.arrayBuffer()).fill(98);
    (await blob.stream().getReader().read()).value.fill(98);
    return [await blob.bytes(), await blob.arrayBuffer()];
  },
  slices: () =>
    each(
      [[], [2], [-2], [1, 3], [3, 1], [-99, 99], [1, -1, 'A/B'], [1.7, 3.2], [undefined, 2], ['1', NaN]],
      (args) => facts(new Blob(['abcde'], { type: 'x/y' }).slice(...args)),
    ),
  sliceOfSlice: () => new Blob(['abcde']).slice(1, 4).slice(1).bytes(),
  text: () => each([['\ufeffa'], [Uint8Array.of(97, 255)]], (parts) => new Blob(parts).text()),
  stream: async () => (await bytesOf(new Blob(['a'.repeat(200_000)]).stream())).length,
  streamToOwnBuffer: async () =>
    (await new Blob(['abc']).stream().getReader({ mode: 'byob' }).read(new Uint8Array(2))).value,
  file: async () => {
    const file = new File(['a'], 'dir/é.txt', { type: 'Text/Plain', lastModified: 1234 });
    return [await facts(file), file.name, file.lastModified, file instanceof Blob, String(file)];
  },
  fileSlice: () => new File(['a'], 'a').slice() instanceof File,
  fileTimes: () =>
    each([new Date(5), '7', NaN, 1.5], (lastModified) => new File([], 'a', { lastModified }).lastModified),
  fileIsNew: () => Math.abs(new File([], 'a').lastModified - Date.now()) < 60_000,
  fileNames: () => each([[[]], [[], 5], [[], '']], (args) => new File(...args).name),
  asJson: () => [new Blob(['a']), new File(['a'], 'b', { lastModified: 1 })],
  asBody: () =>
    each([new Blob(['a'], { type: 'x/y' }), new Blob(['a']), new File(['b'], 'c')], async (body) => {
      const response = new Response(body);
      return [[...response.headers], await response.text(), await body.text()];
    }),
  fromBody: () =>
    each(
      ['Text/HTML; Charset="UTF-8"', 'a/b;  x=1 ;y', 'nonsense', '', 'a/b, c/d', 'a/b; q="x y"'],
      async (type) => facts(await new Response('a', { headers: { 'content-type': type } }).blob()),
    ),
  fromNoBody: async () => facts(await new Response().blob()),
  fromUsedBody: async () => {
    const response = new Response('a');
    await response.blob();
    return [response.bodyUsed, await attempt(() => response.blob())];
  },
  fetched: async () => {
    const body = new Blob(['a'.repeat(100_000)], { type: 'x/y' });
    const blob = await (await fetch('http://echo.test/', { method: 'POST', body })).blob();
    return [blob.size, blob.type];
  },
  objectUrls: () => each(['createObjectURL', 'revokeObjectURL'], (name) => URL[name](new Blob())),
  halfAPair: differs('It becomes one U+FFFD, as the standard says.', 'efbfbd', () =>
    new Blob(['\ud800']).bytes(),
  ),
};
