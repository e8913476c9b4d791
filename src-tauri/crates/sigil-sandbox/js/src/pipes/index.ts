// Bodies that cross to and from the parent as streams.

import type { Source } from '../shared/source.ts';
import { viewOf } from '../shared/webidl.ts';
import { Inflow } from './inflow.ts';
import { respond, sourceOf, upload } from './outflow.ts';

/** Reads a source to its end. */
async function collect(source: Source): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for (let chunk; (chunk = await source.read()) !== null;) {
    const bytes = viewOf(chunk);
    if (!bytes) {
      const error = new TypeError('This ReadableStream did not return bytes.');
      source.cancel(error);
      throw error;
    }
    // A script's stream may go on to reuse the buffer.
    chunks.push(source instanceof Inflow ? bytes : bytes.slice());
    length += bytes.length;
  }
  const whole = new Uint8Array(length);
  chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
  return whole;
}

const group = { Inflow, collect, respond, sourceOf, upload };

export type Group = typeof group;
provide(group);
