// The Compression Standard, over the `flate2` crate.

import { brand, toText } from '../shared/webidl.ts';
import type { ByteTransform as Transform, Converter } from '../streams/bytes.ts';

/** One bounded step. Gives nothing if the data is corrupt, or has already ended. */
type Step = (
  input: Uint8Array,
  last: boolean,
) => [read: number, output: Uint8Array<ArrayBuffer>, ended: boolean] | undefined;

declare const native: {
  codec(format: string, compress: boolean): Step;
};

const FORMATS = ['gzip', 'deflate', 'deflate-raw'];

/** Once a reader is at work, the codec runs no further ahead of it than this. */
const MAX_UNREAD = 1 << 20;

function codec(format: unknown, compress: boolean): Converter {
  const name = toText(format);
  if (!FORMATS.includes(name)) {
    throw new TypeError(
      `The compression format "${name}" is not supported here. Supported: ${FORMATS.join(', ')}.`,
    );
  }
  const step = native.codec(name, compress);
  let hasEnded = false;

  function* run(input: Uint8Array, last: boolean) {
    while (!hasEnded) {
      const progress = step(input, last);
      if (!progress) throw new TypeError(`Decompression failed: the data is not valid ${name}.`);
      const [read, output, ended] = progress;
      hasEnded = ended;
      if (read === 0 && output.length === 0) break;
      input = input.subarray(read);
      yield output;
    }
    if (input.length > 0) throw new TypeError('Trailing bytes after the end of the compressed data.');
    if (last && !hasEnded) throw new TypeError('The compressed data breaks off before its end.');
  }

  return {
    write: (bytes) => run(bytes, false),
    close: () => run(new Uint8Array(), true),
    // Scripts often write everything before they read anything, which workerd allows.
    isFull: (unread, isReading) => isReading && unread > MAX_UNREAD,
  };
}

const ByteTransform: typeof Transform = load('streams').ByteTransform;

class CompressionStream extends ByteTransform {
  constructor(format: unknown) {
    super(codec(format, true));
  }
}

class DecompressionStream extends ByteTransform {
  constructor(format: unknown) {
    super(codec(format, false));
  }
}

const group = { CompressionStream, DecompressionStream };
brand(group);

export type Group = typeof group;
provide(group);
