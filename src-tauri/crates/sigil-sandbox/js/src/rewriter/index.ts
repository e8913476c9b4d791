// `HTMLRewriter`. src/child/engine/native/rewriter.rs explains how a handler comes to be able to wait.

import type { Response } from '../core/response.ts';
import { parseMediaType } from '../shared/media-type.ts';
import { brand, toOptions, toText } from '../shared/webidl.ts';
import { type Handler, Rewriting } from './rewriting.ts';

declare const native: {
  /** What is wrong with the selector, if anything. */
  selectorFault(selector: string): string | undefined;
};

const core = load('core');

class HTMLRewriter {
  readonly #handlers: Handler[] = [];

  on(selector: unknown, handlers: unknown): this {
    const fault = native.selectorFault(toText(selector));
    if (fault !== undefined) throw new TypeError(`Parser error: ${fault}`);
    return this.#add(['element', 'comments', 'text'], handlers, toText(selector));
  }

  onDocument(handlers: unknown): this {
    return this.#add(['doctype', 'comments', 'text', 'end'], handlers, undefined);
  }

  transform(response: unknown): Response {
    if (!(response instanceof core.Response))
      throw new TypeError('HTMLRewriter can only transform a Response.');
    if (response.status === 0) throw new TypeError('HTMLRewriter cannot transform an error response.');
    const content = core.contentsOf(response)?.take();
    if (content === undefined) return response;
    const charset =
      parseMediaType(response.headers.get('content-type'))?.parameters.get('charset') ?? 'utf-8';
    const rewriting = new Rewriting(load('pipes').sourceOf(content), [...this.#handlers], charset);
    const { status, statusText } = response;
    const headers = new core.Headers(response.headers);
    return core.fetchedResponse({
      status,
      statusText,
      headers,
      contents: new core.Contents(rewriting),
      encoded: false,
    });
  }

  #add(kinds: string[], handlers: unknown, selector: string | undefined): this {
    for (const kind of kinds) {
      const callback = toOptions(handlers)[kind];
      if (callback === undefined) continue;
      if (typeof callback !== 'function') throw new TypeError(`The "${kind}" handler is not a function.`);
      this.#handlers.push({
        kind,
        selector,
        call: (token) => Reflect.apply(callback, handlers, [token]) as unknown,
      });
    }
    return this;
  }
}

const group = { HTMLRewriter };
brand(group);

export type Group = typeof group;
provide(group);
