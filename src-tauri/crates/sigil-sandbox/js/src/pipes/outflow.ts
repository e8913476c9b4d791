// Bodies on their way to the parent. The source is read only as fast as the parent takes them.

import { isWhole, type Source, type Whole } from '../shared/source.ts';
import { viewOf } from '../shared/webidl.ts';

/** Told that there is room to write, or with `true` that the reader has gone. */
type OnChange = (closed?: boolean) => void;

declare const native: {
  /** False if nobody waits for the response. Otherwise its stream has the call's id. */
  beginResponse(
    call: number,
    status: number,
    headers: string,
    length: number | undefined,
    onChange: OnChange,
  ): boolean;
  /** A stream for `fetch` to send. It has no room until the request is under way. */
  beginUpload(onChange: OnChange): number;
  /** Returns how many of the bytes there was room for. */
  write(stream: number, bytes: Uint8Array): number;
  end(stream: number): void;
  abort(stream: number, error: unknown): void;
  encode(text: string): Uint8Array;
};

export interface Upload {
  stream: number;
  length: number | undefined;
  stop(reason: unknown): void;
}

export function respond(call: number, status: number, headers: string, content: Whole | Source): void {
  const source = sourceOf(content);
  const pump = new Pump(source);
  if (native.beginResponse(call, status, headers, source.length, pump.onChange)) void pump.run(call);
  else pump.onChange(true);
}

export function upload(content: Whole | Source): Upload {
  const source = sourceOf(content);
  const pump = new Pump(source);
  const stream = native.beginUpload(pump.onChange);
  void pump.changed().then(() => pump.run(stream));
  return {
    stream,
    length: source.length,
    stop(reason) {
      native.abort(stream, reason);
      pump.stop(reason);
    },
  };
}

export function sourceOf(content: Whole | Source): Source {
  if (!isWhole(content)) return content;
  let bytes: Uint8Array | null = typeof content === 'string' ? native.encode(content) : content;
  return {
    length: bytes.length,
    read() {
      const chunk = bytes;
      bytes = null;
      return Promise.resolve(chunk);
    },
    cancel() {
      bytes = null;
    },
  };
}

class Pump {
  readonly #source: Source;
  #stopped = false;
  #resume: (() => void) | undefined;

  constructor(source: Source) {
    this.#source = source;
  }

  readonly onChange: OnChange = (closed) => {
    if (closed) this.stop(new Error('The reader of this body has gone.'));
    else this.#resume?.();
  };

  changed(): Promise<void> {
    return new Promise((resume) => (this.#resume = resume));
  }

  stop(reason: unknown): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#source.cancel(reason);
    this.#resume?.();
  }

  async run(stream: number): Promise<void> {
    try {
      for (let chunk; !this.#stopped && (chunk = await this.#source.read()) !== null;) {
        await this.#write(stream, chunk);
      }
      this.#stopped = true;
      native.end(stream);
    } catch (error) {
      native.abort(stream, error);
      this.stop(error);
    }
  }

  async #write(stream: number, chunk: unknown): Promise<void> {
    let bytes = typeof chunk === 'string' ? native.encode(chunk) : viewOf(chunk);
    if (!bytes) throw new TypeError('This ReadableStream did not return bytes.');
    while (!this.#stopped) {
      const written = native.write(stream, bytes);
      if (written === bytes.length) return;
      bytes = bytes.subarray(written);
      await this.changed();
    }
  }
}
