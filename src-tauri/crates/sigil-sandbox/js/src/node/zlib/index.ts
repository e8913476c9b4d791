// `node:zlib`, over the `flate2` and `brotli-decompressor` crates.

import { codes } from 'unenv/node/internal/zlib/codes';
import * as constants from 'unenv/node/internal/zlib/constants';

import { refusals, toInteger } from '../shared/errors.ts';
import { withCallback } from '../shared/functions.ts';
import type { Format } from './codec.ts';
import { type Options, prepare, streamClass, Zlib } from './stream.ts';

declare const native: {
  crc32(data: Uint8Array, initial: number): number;
};

const { toBuffer } = load('node/buffer');

const KINDS: [name: string, format: Format, compresses: boolean][] = [
  ['Deflate', 'zlib', true],
  ['Inflate', 'zlib', false],
  ['DeflateRaw', 'raw', true],
  ['InflateRaw', 'raw', false],
  ['Gzip', 'gzip', true],
  ['Gunzip', 'gzip', false],
  ['Unzip', 'either', false],
  ['BrotliDecompress', 'brotli', false],
];

const zlib: Record<string, unknown> = {
  ...Object.fromEntries(Object.entries(constants).filter(([name]) => name.startsWith('Z_'))),
  codes,
  constants: { ...constants },
  crc32: (data: unknown, initial: unknown = 0) =>
    native.crc32(toBuffer(data, 'data'), toInteger(initial, 'value', 0, 0xffffffff)),
  ...refusals('zlib', 'BrotliCompress brotliCompress brotliCompressSync createBrotliCompress', 'Use gzip'),
  ...refusals('zlib', 'createZstdCompress zstdCompress zstdCompressSync', 'Use gzip'),
  ...refusals('zlib', 'createZstdDecompress zstdDecompress zstdDecompressSync', 'Use gzip'),
};

for (const [name, format, compresses] of KINDS) {
  const Class = streamClass(name, format, compresses);
  const atOnce = (data: unknown, options?: Options | null) => {
    const engine = prepare(Object.create(Zlib.prototype) as Zlib, format, compresses, options ?? {});
    try {
      const buffer = engine._processChunk(toBuffer(data, 'buffer'), engine._finishFlushFlag);
      return options?.info ? { buffer, engine } : buffer;
    } finally {
      engine._handle.close();
    }
  };
  const verb = name.charAt(0).toLowerCase() + name.slice(1);
  zlib[name] = Class;
  zlib[`create${name}`] = (options?: Options) => new Class(options);
  zlib[verb] = withCallback(atOnce);
  zlib[`${verb}Sync`] = atOnce;
}

const group = { zlib };

export type Group = typeof group;
provide(group);
