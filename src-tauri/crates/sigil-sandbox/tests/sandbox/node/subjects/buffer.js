import buffer, { isAscii, isUtf8, transcode } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';

import { all, each } from '../kit.js';

const ENCODINGS = [
  'utf8',
  'UTF-8',
  'utf16le',
  'ucs2',
  'latin1',
  'binary',
  'ascii',
  'hex',
  'base64',
  'base64url',
];
const TEXTS = [
  '',
  'abc',
  'héllo €😀',
  '\ufeffx',
  'a\ud800b',
  'QUJD',
  'QQ==QQ==',
  'Q-_/+ \nx!',
  'Q',
  '0aFf1',
  '0azz',
];
const BYTES = ['', '00ff80', 'efbbbf41', 'e282', 'f09f9880', 'eda080c0af', '00d841', 'fbff'];
const sample = () => Buffer.from('0102f3f4a5a6070809ff', 'hex');
const pairs = (left, right) => left.flatMap((one) => right.map((other) => [one, other]));
const isPlain = (text, encoding) => !/hex|base64/.test(encoding) || /^[\0-\x7f]*$/.test(text);

export default {
  encodes: () =>
    each(
      pairs(TEXTS, ENCODINGS).filter((pair) => isPlain(...pair)),
      ([text, encoding]) => [Buffer.from(text, encoding), Buffer.byteLength(text, encoding)],
    ),
  decodes: () =>
    each(pairs(BYTES, ENCODINGS), ([hex, encoding]) => Buffer.from(hex, 'hex').toString(encoding)),
  decodesARange: () =>
    each([[2], [2, 4], [-3, 2], [4, 2], [1.7, 99], [NaN, undefined], ['1', '3']], (range) =>
      sample().toString('hex', ...range),
    ),
  from: () =>
    each(
      [
        [1, 256, -1, 'x'],
        new Uint16Array([258]),
        { length: 2, 0: 7 },
        { type: 'Buffer', data: [1] },
        new String('a'),
        { [Symbol.toPrimitive]: () => 'p' },
        new DataView(new ArrayBuffer(2)),
        5,
        null,
        undefined,
        {},
      ],
      (value) => Buffer.from(value),
    ),
  sharesOrCopies() {
    const memory = new Uint8Array(4);
    const views = [
      Buffer.from(memory.buffer, 1, 2),
      Buffer.from(memory),
      Buffer.from(memory.buffer).slice(1),
    ];
    const copy = Uint8Array.prototype.slice.call(views[0]);
    memory.fill(9);
    return [views, copy, views[0].subarray(1), views[0].map((byte) => byte + 1)];
  },
  isAClass: () => [
    Buffer.name,
    sample() instanceof Buffer,
    sample() instanceof Uint8Array,
    sample().constructor === Buffer,
    Buffer.isBuffer(new Uint8Array()),
    new Buffer('a'),
    Buffer(2),
    buffer.Buffer === Buffer,
    JSON.stringify(sample()),
    `${Buffer.from('é')}`,
    Buffer.isEncoding('Hex'),
    Buffer.isEncoding(''),
    Buffer.of(1, 2),
    Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1),
  ],
  refuses: () =>
    all(
      () => Buffer.alloc(-1),
      () => Buffer.alloc('1'),
      () => Buffer.from('a', 'nope'),
      () => sample().toString('nope'),
      () => Buffer.from(new ArrayBuffer(2), 3),
      () => Buffer.concat(['a']),
      () => Buffer.byteLength(1),
      () => sample().equals('a'),
      () => Buffer.alloc(3).swap16(),
      () => sample().write('a', 11),
      () => Buffer.alloc(2, 'zz', 'hex'),
      () => sample().indexOf({}),
      () => sample().copy(sample(), -1),
    ),
  fills: () =>
    each(
      [
        ['ab'],
        ['€', 1],
        ['6162', 1, 6, 'hex'],
        ['6162', 'hex'],
        [257],
        [''],
        [Buffer.from('xyz'), 2],
        [true],
        ['abcdefghijkl'],
      ],
      (args) => sample().fill(...args),
    ),
  writes: () =>
    each(
      [['ab'], ['€€€€'], ['€', 8], ['abc', 1, 2], ['abc', 7, 'utf16le'], ['ffee', 'hex'], ['abc', 10]],
      (args) => {
        const target = sample();
        return [target.write(...args), target];
      },
    ),
  copies: () =>
    each([[], [2], [1, 8], [0, 2, 4], [9, 0, 0], [3, 0, 99]], (args) => {
      const [target, same] = [Buffer.alloc(4), sample()];
      return [sample().copy(target, ...args), target, same.copy(same, ...args), same];
    }),
  concatenates: () =>
    each([undefined, 0, 3, 25], (length) => Buffer.concat([sample(), Uint8Array.of(7)], length)),
  compares: () => [
    ['b', 'a', 'ab', '']
      .map((text) => Buffer.from(text))
      .sort(Buffer.compare)
      .join(),
    sample().equals(sample()),
    sample().compare(sample(), 1, 3, 1, 3),
    sample().compare(sample(), 0, 2),
  ],
  searches: () =>
    each(
      pairs(['ab', 'é', '', 'zz', 98, 354, Buffer.from('ba')], [undefined, 0, 3, -2, -99, 99, null]),
      ([value, offset]) => {
        const text = Buffer.from('ababéab');
        return [text.indexOf(value, offset), text.lastIndexOf(value, offset), text.includes(value, offset)];
      },
    ),
  searchesInAnEncoding: () => [
    Buffer.from('\u6100\u0100a', 'utf16le').indexOf('a', 'utf16le'),
    sample().indexOf('f3f4', 0, 'hex'),
  ],
  swaps: () => each(['swap16', 'swap32', 'swap64'], (method) => sample().subarray(1, 9)[method]()),
  readsNumbers: () =>
    each(
      pairs(
        Object.keys(Buffer.prototype)
          .filter((name) => name.startsWith('read'))
          .sort(),
        [0, 2, 9, -1, 0.5],
      ),
      ([name, offset]) => sample()[name](offset, 5),
    ),
  writesNumbers: () =>
    each(
      pairs(
        Object.keys(Buffer.prototype)
          .filter((name) => /^write./.test(name))
          .sort(),
        [100, -100, 70000, 2 ** 41],
      ),
      ([name, value]) => {
        const target = sample().subarray(1);
        return [target[name](name.includes('Big') ? BigInt(value) : value, 1, 5), target];
      },
    ),
  helpers: () => [
    isUtf8(Buffer.from('é')),
    isUtf8(Buffer.of(0xff)),
    isAscii(Buffer.from('é')),
    transcode(Buffer.from('é'), 'utf8', 'latin1'),
    sample().latin1Slice(0, 3),
    new buffer.Blob(['ab']).size,
    new Blob([]) instanceof buffer.Blob,
  ],
  decodesInPieces: () =>
    each(['utf8', 'utf16le', 'base64', 'base64url', 'hex', 'latin1'], (encoding) => {
      const decoder = new StringDecoder(encoding);
      const bytes = Buffer.from('a€😀é', encoding === 'utf16le' ? encoding : 'utf8').subarray(0, -2);
      return [...Array.from(bytes, (byte) => decoder.write(Uint8Array.of(byte))), decoder.end()];
    }),
};
