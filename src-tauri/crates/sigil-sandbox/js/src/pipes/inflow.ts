import type { Source } from '../shared/source.ts';

declare const native: {
  /** The next chunk, `null` at the end, or nothing if none has come yet. */
  read(stream: number): Uint8Array | null | undefined;
  /** Calls back once, when `read` may have more to say. */
  whenReadable(stream: number, callback: () => void): void;
  decompress(stream: number, encoding: string): void;
  close(stream: number): void;
};

/** A body from the parent: a call's request, or a fetched response. */
export class Inflow implements Source {
  readonly length: number | undefined;
  /** Called when the stream has ended, in whatever way. */
  onEnd: (() => void) | undefined;
  readonly #stream: number;
  #cancelled: { reason: unknown } | undefined;
  #resume: (() => void) | undefined;

  /** With an `encoding`, it gives the decoded bytes, whose length nobody knows yet. */
  constructor(stream: number, length: number | undefined, encoding?: string) {
    this.#stream = stream;
    if (encoding) native.decompress(stream, encoding);
    else this.length = length;
  }

  async read(): Promise<Uint8Array | null> {
    for (;;) {
      if (this.#cancelled) throw this.#cancelled.reason;
      const chunk = native.read(this.#stream);
      if (chunk === null) this.onEnd?.();
      if (chunk !== undefined) return chunk;
      await new Promise<void>((resume) => {
        native.whenReadable(this.#stream, (this.#resume = resume));
      });
    }
  }

  cancel(reason: unknown): void {
    this.#cancelled ??= { reason };
    native.close(this.#stream);
    this.#resume?.();
    this.onEnd?.();
  }
}
