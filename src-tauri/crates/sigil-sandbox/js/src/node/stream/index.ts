// `node:stream`, from `readable-stream`, which is Node's own code.

import stream from 'readable-stream/lib/stream.js';

import { deferred } from '../shared/functions.ts';
import { installWebAdapters, toWebReadable } from './web.ts';

type Source = AsyncIterable<unknown>;

const { Buffer, toBuffer } = load('node/buffer');

installWebAdapters();

async function buffer(source: Source) {
  return Buffer.concat(await Array.fromAsync(source, (chunk) => toBuffer(chunk, 'chunk')));
}

async function text(source: Source): Promise<string> {
  return new (load('encoding').TextDecoder)().decode(await buffer(source));
}

const consumers = {
  arrayBuffer: async (source: Source) => (await buffer(source)).buffer,
  blob: async (source: Source) => new (load('blobs').Blob)([await buffer(source)]),
  buffer,
  bytes: async (source: Source) => new Uint8Array((await buffer(source)).buffer),
  json: async (source: Source) => JSON.parse(await text(source)) as unknown,
  text,
};

function webModule(): object {
  const classes = Object.entries(load('streams')).filter(([name]) =>
    /^[A-Z].*(Stream|Strategy)|^Readable/.test(name),
  );
  return {
    ...Object.fromEntries(classes),
    CompressionStream: deferred(() => load('compression').CompressionStream),
    DecompressionStream: deferred(() => load('compression').DecompressionStream),
  };
}

const group = { consumers, stream, toWebReadable, webModule };

export type Group = typeof group;
provide(group);
