import { each, hex, streamOf, utf8 } from './kit/index.js';

export default {
  encodeInto: () =>
    [0, 1, 2, 3, 6, 7, 9].map((size) => {
      const { read, written } = new TextEncoder().encodeInto('aé😀', new Uint8Array(size));
      return [read, written];
    }),
  encodeOddities: () => [undefined, null, '\udc00a'].map((text) => hex(utf8(text))),
  decodeInPieces: () => {
    const d = new TextDecoder();
    return [
      [0xef, 0xbb],
      [0xbf, 0xe2],
      [0x82, 0xac, 0xe2],
    ]
      .map((bytes) => d.decode(Uint8Array.from(bytes), { stream: true }))
      .concat(d.decode(), d.decode(utf8('a')));
  },
  decodeLong: () => new TextDecoder().decode(utf8('é'.repeat(2e5))) === 'é'.repeat(2e5),
  decodeLabels: () =>
    each([' UTF8 ', 'utf-16', 'ascii', 'replacement'], (label) => new TextDecoder(label).encoding),
  decodeNotBytes: () => new TextDecoder().decode('a'),
  encoderStream: async () =>
    hex(
      await new Response(
        streamOf('\ud83d', '\ude00', '\ud83d').pipeThrough(new TextEncoderStream()),
      ).arrayBuffer(),
    ),
  legacyEncodings: () =>
    each(
      [
        'latin1',
        'koi8-r',
        'shift_jis',
        'euc-jp',
        'gbk',
        'gb18030',
        'big5',
        'euc-kr',
        'utf-16be',
        'utf-16le',
        'iso-8859-2',
        'macintosh',
        'windows-1251',
        'x-user-defined',
      ],
      (label) => {
        const decoder = new TextDecoder(label);
        return [decoder.encoding, decoder.decode(Uint8Array.of(0xb0, 0xa1, 0x41, 0x42, 0xc4, 0xe3))];
      },
    ),
  decodeFatal: () =>
    each(['utf-8', 'shift_jis', 'utf-16le'], (label) =>
      new TextDecoder(label, { fatal: true }).decode(Uint8Array.of(0x82)),
    ),
  decodeKeepingTheMark: () => new TextDecoder('utf-8', { ignoreBOM: true }).decode(utf8('\ufeffa')),
  decoderStream: () =>
    each([['shift_jis'], ['utf-8', { fatal: true }], ['nope']], async (args) => {
      const stream = new TextDecoderStream(...args);
      return [
        stream.encoding,
        stream.fatal,
        await Array.fromAsync(streamOf(Uint8Array.of(0x82), Uint8Array.of(0xa0, 97)).pipeThrough(stream)),
      ];
    }),
  asJson: () => [new TextEncoder(), new TextDecoder()],
};
