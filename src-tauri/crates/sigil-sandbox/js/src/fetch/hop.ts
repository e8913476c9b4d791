// One request through the parent, and the head of its response.

import type { Headers } from '../core/headers.ts';
import type { AbortSignal } from '../events/abort.ts';
import { ask, type OnReply } from '../shared/host.ts';
import { isWhole, type Source, type Whole } from '../shared/source.ts';
import type { URL } from '../url/url.ts';

declare const native: {
  /** Returns the operation's id. A `body` that is a number names a stream. */
  fetch(
    method: string,
    url: string,
    headers: string,
    body: Whole | number | undefined,
    length: number | undefined,
    onReply: OnReply<Fetched>,
  ): number;
  cancel(op: number): void;
};

export interface Hop {
  method: string;
  url: URL;
  headers: Headers;
  content: Whole | Source | undefined;
}

export interface Fetched {
  status: number;
  statusText: string;
  headers: string;
  /** Absent for an empty body. */
  stream: number | undefined;
  length: number | undefined;
}

/** In code units or bytes. A longer body is streamed, so that it holds up no other call's frames. */
const MAX_INLINE = 16 * 1024;

export async function send(
  { method, url, headers, content }: Hop,
  signal: AbortSignal | undefined,
): Promise<Fetched> {
  signal?.throwIfAborted();
  const inline = content === undefined || (isWhole(content) && content.length <= MAX_INLINE);
  const upload = inline ? undefined : load('pipes').upload(content);
  const body = inline ? content : upload?.stream;

  let unfollow: (() => void) | undefined;
  try {
    return await ask<Fetched>((onReply) => {
      const op = native.fetch(method, url.href, load('core').blockOf(headers), body, upload?.length, onReply);
      unfollow =
        signal &&
        load('events').follow(signal, () => {
          native.cancel(op);
          onReply('aborted', undefined as never);
        });
    }, TypeError);
  } catch (error) {
    const reason = signal?.aborted ? signal.reason : error;
    upload?.stop(reason);
    throw reason;
  } finally {
    unfollow?.();
  }
}
