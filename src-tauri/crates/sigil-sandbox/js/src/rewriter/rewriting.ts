// One document on its way through a rewriter.

import type { Source } from '../shared/source.ts';
import { viewOf } from '../shared/webidl.ts';
import { type Callback, type Desk, type Token, tokenFrom } from './tokens.ts';

export interface Handler {
  kind: string;
  /** None, for the whole document. */
  selector: string | undefined;
  call: Callback;
}

/** `owner` is the handler's index or, for an end tag, the number of its element's event. */
type Event = [kind: string, owner: string, place: string | undefined, ...fields: (string | undefined)[]];
type Edit = [event: number, method: string, first: string, second: string];

/** Takes the next piece, or nothing at the end. */
type Parser = (piece: Uint8Array | undefined, edits: Edit[]) => [events: Event[], output: Uint8Array];

declare const native: {
  rewriter(
    handlers: [kind: string, selector: string | undefined][],
    charset: string,
    isScout: boolean,
  ): Parser;
};

/** The events of one piece are all in memory at once. */
const PIECE = 64 << 10;

/** How far the rewriting runs ahead of a reader that has begun. */
const MAX_UNREAD = 256 << 10;

/**
 * As in workerd, it starts at once and needs no reader, so a script may transform a page only for
 * what its handlers collect.
 */
export class Rewriting implements Source {
  readonly length = undefined;
  readonly #source: Source;
  readonly #handlers: Handler[];
  readonly #scout: Parser;
  readonly #editor: Parser;
  /** By the number of the event in which each was asked for. */
  readonly #atEndTags = new Map<number, Callback>();
  #events = 0;

  readonly #output: Uint8Array[] = [];
  #unread = 0;
  #isRead = false;
  #outcome: 'ended' | { error: unknown } | undefined;
  #changed = Promise.withResolvers<undefined>();

  constructor(source: Source, handlers: Handler[], charset: string) {
    const wanted = handlers.map(({ kind, selector }): [string, string | undefined] => [kind, selector]);
    this.#source = source;
    this.#handlers = handlers;
    this.#scout = native.rewriter(wanted, charset, true);
    this.#editor = native.rewriter(wanted, charset, false);
    this.#run().catch((error: unknown) => {
      this.cancel(error);
    });
  }

  async read(): Promise<Uint8Array | null> {
    this.#isRead = true;
    while (this.#output.length === 0 && !this.#outcome) await this.#changed.promise;
    if (typeof this.#outcome === 'object') throw this.#outcome.error;
    const chunk = this.#output.shift() ?? null;
    this.#unread -= chunk?.length ?? 0;
    this.#announce();
    return chunk;
  }

  cancel(error: unknown): void {
    this.#outcome ??= { error };
    this.#source.cancel(error);
    this.#announce();
  }

  #announce(): void {
    this.#changed.resolve(undefined);
    this.#changed = Promise.withResolvers();
  }

  async #run(): Promise<void> {
    for (let chunk; (chunk = await this.#source.read()) !== null;) {
      const bytes = viewOf(chunk);
      if (!bytes) throw new TypeError('This ReadableStream did not return bytes.');
      // A copy, since both parsers must see the same bytes, whatever a handler does meanwhile.
      for (let at = 0; at < bytes.length; at += PIECE) await this.#rewrite(bytes.slice(at, at + PIECE));
    }
    await this.#rewrite(undefined);
    this.#outcome ??= 'ended';
    this.#announce();
  }

  async #rewrite(piece: Uint8Array | undefined): Promise<void> {
    while (this.#isRead && this.#unread > MAX_UNREAD && !this.#outcome) await this.#changed.promise;
    if (typeof this.#outcome === 'object') throw this.#outcome.error;

    const edits: Edit[] = [];
    let last: { key: string; token: Token } | undefined;
    let [number, isOpen] = [0, false];
    const desk: Desk = {
      check(token) {
        if (!isOpen || token !== last?.token)
          throw new TypeError('This content token is valid only while its handler runs.');
      },
      edit: (method, first, second) => void edits.push([number, method, first, second]),
      atEndTag: (callback) => void this.#atEndTags.set(number, callback),
    };

    for (const [kind, owner, place, ...fields] of this.#scout(piece, [])[0]) {
      number = this.#events++;
      const callback =
        kind === 'endTag' ? this.#atEndTags.get(Number(owner)) : this.#handlers[Number(owner)]?.call;
      if (kind === 'endTag') this.#atEndTags.delete(Number(owner));
      if (!callback) continue;
      // A token that several handlers see must show each what the others have done to it.
      const key = `${kind} ${place ?? ''} ${fields[1] ?? ''}`;
      if (last?.key !== key) last = { key, token: tokenFrom(kind, fields, desk) };
      isOpen = true;
      const result = callback(last.token);
      if (result !== undefined) await (result as Promise<unknown>);
      isOpen = false;
    }

    const [, output] = this.#editor(piece, edits);
    if (output.length === 0) return;
    this.#output.push(output);
    this.#unread += output.length;
    this.#announce();
  }
}
