// The code that this isolate of the gateway has been sent. Nothing is stored anywhere else: the
// console sends a package again when it is missing, so there is no store that could lag.

import { decoder, sha256Hex } from '../shared/bytes.ts';

export interface Package {
  modules: Record<string, string>;
  texts: Record<string, string>;
  /** The id of the KV namespace behind each binding. */
  stores: Record<string, string>;
  /** Its compatibility flags. */
  flags: string[];
}

/** An isolate has 128 MB, and text can take twice its length. */
const KEPT_BYTES = 16 << 20;
const LARGEST_BYTES = 64 << 20;

/** By build, the least recently used first. */
const kept = new Map<string, { contents: Package; bytes: number }>();
let keptBytes = 0;

export function recall(build: string): Package | undefined {
  const entry = kept.get(build);
  if (!entry) return undefined;
  kept.delete(build);
  kept.set(build, entry);
  return entry.contents;
}

/** Takes a package off the front of `body`. Gives nothing unless it is the one that was signed for. */
export async function receive(
  body: ReadableStream,
  length: number,
  build: string,
): Promise<Package | undefined> {
  if (!Number.isInteger(length) || length <= 0 || length > LARGEST_BYTES) return undefined;
  const reader = body.getReader({ mode: 'byob' });
  const { value: bytes } = await reader.readAtLeast(length, new Uint8Array(length));
  reader.releaseLock();
  if (!bytes || (await sha256Hex(bytes)) !== build) return undefined;
  return recall(build) ?? keep(build, JSON.parse(decoder.decode(bytes)) as Package, length);
}

function keep(build: string, contents: Package, bytes: number): Package {
  kept.set(build, { contents, bytes });
  keptBytes += bytes;
  for (const [oldest, entry] of kept) {
    if (keptBytes <= KEPT_BYTES) break;
    kept.delete(oldest);
    keptBytes -= entry.bytes;
  }
  return contents;
}
