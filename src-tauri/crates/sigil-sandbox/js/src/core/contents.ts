import type { ReadableStream } from 'web-streams-polyfill';

import { isWhole, type Source, type Whole } from '../shared/source.ts';
import { isIterable, isObject, toText, viewOf } from '../shared/webidl.ts';

declare const native: {
  /** What the group provides, but only if it has already run. */
  loaded<Name extends keyof Groups>(name: Name): Groups[Name] | undefined;
};

export const PLAIN_TEXT = 'text/plain;charset=UTF-8';

const USED =
  'Body has already been used. It can only be used once. Use tee() first if you need to read it twice.';

/** A body that is not null. It turns into a stream only when a script asks for one. */
export class Contents {
  /** The media type that goes with this kind of body, unless the script names another. */
  readonly type: string | undefined;
  #content: Whole | Source | undefined;
  #stream: ReadableStream | undefined;

  constructor(content: Whole | Source | undefined, type?: string) {
    this.#content = content;
    this.type = type;
  }

  /** From whatever a script may give as a body. */
  static extract(init: unknown): Contents | null {
    if (init === undefined || init === null) return null;
    if (!isObject(init)) return new Contents(toText(init), PLAIN_TEXT);
    const bytes = viewOf(init);
    if (bytes) return new Contents(bytes.slice());

    // An object cannot be of a class whose group has never run.
    const url = native.loaded('url');
    if (url && init instanceof url.URLSearchParams) {
      return new Contents(init.toString(), 'application/x-www-form-urlencoded;charset=UTF-8');
    }
    const blob = native.loaded('blobs')?.bytesOf(init);
    if (blob) return new Contents(blob, (init as { type: string }).type);
    const forms = native.loaded('forms');
    if (forms && init instanceof forms.FormData) return new Contents(...forms.encode(init));
    if (init instanceof String || !(Symbol.asyncIterator in init || isIterable(init))) {
      return new Contents(toText(init), PLAIN_TEXT);
    }
    return Contents.#around(load('streams').adopt(init));
  }

  static #around(stream: ReadableStream): Contents {
    const contents = new Contents(undefined);
    contents.#stream = stream;
    return contents;
  }

  get used(): boolean {
    return this.#stream ? load('streams').isDisturbed(this.#stream) : this.#content === undefined;
  }

  get isEmpty(): boolean {
    return isWhole(this.#content) && this.#content.length === 0;
  }

  get stream(): ReadableStream {
    if (!this.#stream) {
      const streams = load('streams');
      this.#stream = streams.streamOf(this.#content ?? '');
      if (this.#content === undefined) streams.contentOf(this.#stream);
      this.#content = undefined;
    }
    return this.#stream;
  }

  /** Uses the body up. */
  take(): Whole | Source {
    const content = this.#content;
    this.#content = undefined;
    if (content !== undefined) return content;
    if (this.used) throw new TypeError(USED);
    return load('streams').contentOf(this.stream);
  }

  clone(): Contents {
    if (isWhole(this.#content)) return new Contents(this.#content);
    if (this.used) throw new TypeError(USED);
    const [kept, given] = this.stream.tee();
    this.#stream = kept;
    return Contents.#around(given);
  }
}
