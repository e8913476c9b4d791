// Intl.Segmenter.

import { toText } from '../shared/webidl.ts';
import { Choice, localeList } from './negotiate.ts';
import { Options, toNumber } from './options.ts';

declare const native: {
  /** For each segment, twice the index at which it ends, plus one if it is a word. */
  segment(text: string, granularity: string): Uint32Array;
};

class Segments {
  readonly #input: string;
  readonly #hasWords: boolean;
  readonly #marks: Uint32Array;

  constructor(input: string, granularity: string) {
    [this.#input, this.#hasWords] = [input, granularity === 'word'];
    this.#marks = native.segment(input, granularity);
  }

  containing(position: unknown): object | undefined {
    const index = Math.trunc(toNumber(position)) || 0;
    if (index < 0 || index >= this.#input.length) return undefined;
    let [low, high] = [0, this.#marks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#end(middle) > index) high = middle;
      else low = middle + 1;
    }
    return this.#segment(low);
  }

  *[Symbol.iterator](): Generator<object> {
    for (let place = 0; place < this.#marks.length; place++) yield this.#segment(place);
  }

  #end(place: number): number {
    return (this.#marks[place] ?? 0) >>> 1;
  }

  #segment(place: number): object {
    const [input, index] = [this.#input, this.#end(place - 1)];
    const segment = { segment: input.slice(index, this.#end(place)), index, input };
    return this.#hasWords ? { ...segment, isWordLike: (this.#marks[place] ?? 0) % 2 === 1 } : segment;
  }
}

export class Segmenter {
  readonly #resolved;

  constructor(locales?: unknown, given?: unknown) {
    const [tags, options] = [localeList(locales), new Options(given, 'Intl.Segmenter', true)];
    const locale = new Choice('any', tags, options).tag;
    this.#resolved = {
      locale,
      granularity: options.choice('granularity', ['grapheme', 'word', 'sentence']) ?? 'grapheme',
    };
  }

  resolvedOptions(): object {
    return { ...this.#resolved };
  }

  segment(text: unknown): Segments {
    return new Segments(toText(text), this.#resolved.granularity);
  }
}
