import { once } from 'node:events';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import zlib from 'node:zlib';

import { all, differs, each, told } from '../kit.js';

const PAIRS = [
  ['gzip', 'gunzip'],
  ['gzip', 'unzip'],
  ['deflate', 'inflate'],
  ['deflate', 'unzip'],
  ['deflateRaw', 'inflateRaw'],
];
const LONG = Buffer.from(Array.from({ length: 60_000 }, (_, i) => (i * i) % 9973).join());
const GZIP = Buffer.from('1f8b0800000000000003cb48cdc9c9070086a6103605000000', 'hex');
const BROTLI = Buffer.from('0b028068656c6c6f03', 'hex');
const create = (verb, options) => zlib[`create${verb[0].toUpperCase()}${verb.slice(1)}`](options);
const inPieces = (bytes, size) =>
  Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      bytes.subarray(i * size, (i + 1) * size),
    ),
  );

export default {
  knownData: () => [
    zlib.gunzipSync(GZIP),
    zlib.brotliDecompressSync(BROTLI),
    zlib.crc32('hello'),
    zlib.crc32('lo', zlib.crc32('hel')),
  ],
  roundTrips: () =>
    each(PAIRS, ([pack, unpack]) =>
      each([Buffer.alloc(0), LONG, Buffer.alloc(1 << 20)], (data) =>
        zlib[`${unpack}Sync`](zlib[`${pack}Sync`](data)).equals(data),
      ),
    ),
  streams: () =>
    each(PAIRS, async ([pack, unpack]) =>
      (await buffer(inPieces(LONG, 7001).pipe(create(pack)).pipe(create(unpack)))).equals(LONG),
    ),
  byteByByte: () =>
    all(
      () => buffer(inPieces(GZIP, 1).pipe(zlib.createUnzip())),
      () => buffer(inPieces(BROTLI, 1).pipe(zlib.createBrotliDecompress())),
    ),
  callsBack: () =>
    all(
      () => promisify(zlib.gunzip)(GZIP),
      () => told((done) => zlib.inflate(GZIP, {}, done)),
    ),
  levels: () => [
    zlib.deflateSync('aaaa', { level: 0 }),
    zlib.gzipSync(LONG, { level: 9 }).length < LONG.length / 2,
  ],
  members: () => [
    zlib.gunzipSync(Buffer.concat([GZIP, GZIP])),
    zlib.gunzipSync(Buffer.concat([GZIP, Buffer.alloc(3)])),
  ],
  dictionaries: () =>
    each(
      [
        ['deflate', 'inflate'],
        ['deflateRaw', 'inflateRaw'],
      ],
      ([pack, unpack]) => {
        const options = { dictionary: Buffer.from('hello world') };
        const packed = zlib[`${pack}Sync`]('hello world!', options);
        return all(
          () => zlib[`${unpack}Sync`](packed, options),
          () => zlib[`${unpack}Sync`](packed),
        );
      },
    ),
  damage: () =>
    all(
      () => zlib.gunzipSync(GZIP.subarray(0, -9)),
      () => zlib.gunzipSync('plain text'),
      () => zlib.gunzipSync(''),
      () => zlib.gunzipSync(GZIP.subarray(0, -8), { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
      () => zlib.gunzipSync(GZIP, { maxOutputLength: 2 }),
      () => zlib.gzipSync('', { level: 10 }),
      () => zlib.gzipSync(1),
      () => buffer(zlib.createGunzip().end(GZIP.subarray(0, -1))),
      () => zlib.brotliDecompressSync(BROTLI.subarray(0, -1)),
    ),
  async flushes() {
    const gzip = zlib.createGzip();
    const gunzip = gzip.pipe(zlib.createGunzip());
    gzip.write('early');
    gzip.flush();
    const [first] = await once(gunzip, 'data');
    gzip.end();
    return first;
  },
  async waitsForItsReader() {
    const gunzip = zlib.createGunzip().end(zlib.gzipSync(Buffer.alloc(8 << 20)));
    await once(gunzip, 'readable');
    return [gunzip.readableLength < 1 << 20, (await buffer(gunzip)).length];
  },
  lendsItsHandle() {
    const inflate = zlib.createInflate();
    const { _handle: handle, _outBuffer: output, _outOffset: offset } = inflate;
    const input = zlib.deflateSync('hello');
    handle.writeSync(zlib.constants.Z_FINISH, input, 0, input.length, output, offset, 9);
    return [inflate._writeState, output.subarray(0, 5)];
  },
  compressesNoBrotli: differs('Only the decoder is built in.', 'ERR_NOT_SUPPORTED', () =>
    zlib.brotliCompressSync('a'),
  ),
};
