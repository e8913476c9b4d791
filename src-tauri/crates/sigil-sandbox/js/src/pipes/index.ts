// Bodies that cross to and from the parent as streams.

import { concatenate } from '../shared/bytes.ts';
import type { Source } from '../shared/source.ts';
import { viewOf } from '../shared/webidl.ts';
import { Inflow } from './inflow.ts';
import { respond, sourceOf, upload } from './outflow.ts';

declare const native: { encode(text: string): Uint8Array };

/** Reads a source to its end. As in workerd, only one that is being sent may give text. */
async function collect(source: Source, isSent = false): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  for (let chunk; (chunk = await source.read()) !== null;) {
    const bytes = isSent && typeof chunk === 'string' ? native.encode(chunk) : viewOf(chunk);
    if (!bytes) {
      const error = new TypeError('This ReadableStream did not return bytes.');
      source.cancel(error);
      throw error;
    }
    // A script's stream may go on to reuse the buffer.
    chunks.push(source instanceof Inflow ? bytes : bytes.slice());
  }
  return concatenate(chunks);
}

const group = { Inflow, collect, respond, sourceOf, upload };

export type Group = typeof group;
provide(group);
