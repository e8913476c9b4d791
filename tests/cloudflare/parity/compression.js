import { attempt, bytesOf, complaint, differs, each, hex, streamOf, utf8 } from './kit/index.js';

const FORMATS = ['gzip', 'deflate', 'deflate-raw'];
const HELLO = {
  gzip: '1f8b0800000000000003cb48cdc9c9070086a6103605000000',
  deflate: '789ccb48cdc9c90700062c0215',
  'deflate-raw': 'cb48cdc9c90700',
};

const pack = (format, ...chunks) => bytesOf(streamOf(...chunks).pipeThrough(new CompressionStream(format)));
const unpack = (format, ...chunks) =>
  bytesOf(streamOf(...chunks).pipeThrough(new DecompressionStream(format)));
const prose = () =>
  utf8(Array.from({ length: 40_000 }, (_, index) => `line ${(index * 7919) % 1000}`).join());
const digest = async (bytes) => hex(await crypto.subtle.digest('SHA-1', bytes));

export default {
  formats: () =>
    each([...FORMATS, 'GZIP', 'br', 'zstd', undefined], (format) => [
      String(new CompressionStream(format)),
      new DecompressionStream(format) instanceof TransformStream,
    ]),
  packed: () => each(FORMATS, (format) => pack(format, utf8('hello'))),
  packedEmpty: () => each(FORMATS, (format) => pack(format)),
  packedProse: differs(
    'Another deflater makes other choices, which unpack to the same bytes.',
    'gzip',
    async () => ['gzip', await digest(await pack('gzip', prose()))],
  ),
  brotli: differs('It is not in the standard, and is refused by name.', 'brotli\\" is not supported', () =>
    complaint(() => String(new CompressionStream('brotli'))),
  ),
  unpackedByteByByte: () =>
    each(FORMATS, (format) =>
      unpack(format, ...Array.from(Uint8Array.fromHex(HELLO[format]), (byte) => Uint8Array.of(byte))),
    ),
  roundTrip: () =>
    each(FORMATS, async (format) => digest(await unpack(format, await pack(format, prose(), prose())))),
  manyTimesLarger: async () => (await unpack('gzip', await pack('gzip', new Uint8Array(5_000_000)))).length,
  chunkKinds: () =>
    each([utf8('a').buffer, new DataView(utf8('ab').buffer, 1), 'a', 5, new Uint8Array()], async (chunk) =>
      unpack('gzip', await pack('gzip', chunk)),
    ),
  damaged: () =>
    each(
      [
        HELLO.gzip.slice(0, -4),
        `${HELLO.gzip}00`,
        HELLO.gzip.repeat(2),
        HELLO.gzip.replace('86a6', '0000'),
        HELLO.deflate,
        '',
      ],
      (text) => unpack('gzip', Uint8Array.fromHex(text)),
    ),
  afterTheEnd: () => unpack('gzip', Uint8Array.fromHex(HELLO.gzip), utf8('x')),
  writtenBeforeRead: async () => {
    const { readable, writable } = new DecompressionStream('gzip');
    const [reader, writer] = [readable.getReader(), writable.getWriter()];
    await writer.write(await pack('gzip', new Uint8Array(3_000_000)));
    await writer.close();
    let length = 0;
    for (let next; !(next = await reader.read()).done;) length += next.value.length;
    return length;
  },
  writerHearsOfDamage: () =>
    attempt(() => new DecompressionStream('gzip').writable.getWriter().write(utf8('not gzip'))),
  aborted: async () => {
    const { readable, writable } = new CompressionStream('gzip');
    await writable.abort(new RangeError('why'));
    return bytesOf(readable);
  },
  text: async () => {
    const packed = new Blob(['é'.repeat(1000)]).stream().pipeThrough(new CompressionStream('deflate'));
    const text = packed.pipeThrough(new DecompressionStream('deflate')).pipeThrough(new TextDecoderStream());
    return (await Array.fromAsync(text)).join('') === 'é'.repeat(1000);
  },
};
