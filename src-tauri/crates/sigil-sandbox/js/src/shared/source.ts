// Bodies as they move inside the sandbox. Most are read whole or passed on untouched, and for those
// a ReadableStream, which is costly to load, is never made.

export interface Source {
  /** In bytes, where it is known beforehand. */
  readonly length: number | undefined;
  /** The next chunk, or `null` at the end. A script's own stream may give anything. */
  read(): Promise<unknown>;
  cancel(reason: unknown): void;
}

/** A body that is all in memory, and so can be sent twice. */
export type Whole = string | Uint8Array;

export function isWhole(content: unknown): content is Whole {
  return typeof content === 'string' || content instanceof Uint8Array;
}
