// `fetch`. Redirects are followed here, so that the parent judges every hop.

import type { Headers } from '../core/headers.ts';
import type { Response } from '../core/response.ts';
import type { AbortSignal } from '../events/abort.ts';
import { isWhole } from '../shared/source.ts';
import { respondWithData } from './data.ts';
import { type Fetched, type Hop, send } from './hop.ts';

const core = load('core');
const { Inflow } = load('pipes');
const { URL } = load('url');

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODILESS = [204, 205, 304];
const CREDENTIALS = ['authorization', 'cookie', 'proxy-authorization'];
const ABOUT_THE_BODY = ['content-encoding', 'content-language', 'content-location', 'content-type'];

interface Init {
  encodeResponseBody?: unknown;
}

function fetch(input: unknown, init?: Init): Promise<Response> {
  return exchange(input, init).catch(core.rethrowHere());
}

async function exchange(input: unknown, init: Init | undefined): Promise<Response> {
  const request = new core.Request(input, init);
  if (request.url.startsWith('data:')) return respondWithData(request.url);
  const signal = core.signalOf(request);
  let hop: Hop = {
    method: request.method,
    url: toTarget(request.url),
    headers: request.headers,
    content: core.contentsOf(request)?.take(),
  };

  for (let redirects = 0; ; redirects++) {
    const fetched = await send(hop, signal);
    const headers = core.headersFrom(fetched.headers, true);
    const location = REDIRECTS.includes(fetched.status) ? headers.get('location') : null;
    if (location === null || request.redirect === 'manual') {
      const encoded = init?.encodeResponseBody === 'manual';
      return toResponse(hop, fetched, headers, { encoded, redirected: redirects > 0, signal });
    }
    discard(fetched);
    if (request.redirect === 'error')
      throw new TypeError('The response is a redirect, and the mode is "error".');
    if (redirects === MAX_REDIRECTS) throw new TypeError('Too many redirects.');
    hop = redirect(hop, fetched.status, location);
  }
}

/** As in workerd, a user name and password in the URL are not sent. */
function toTarget(url: string, base?: string): InstanceType<typeof URL> {
  const target = new URL(url, base);
  if (target.protocol !== 'http:' && target.protocol !== 'https:')
    throw new TypeError(`Fetch API cannot load: ${url}`);
  if (target.username || target.password) target.username = target.password = '';
  if (target.href.includes('#')) target.hash = '';
  return target;
}

function redirect(hop: Hop, status: number, location: string): Hop {
  const next = { ...hop, url: toTarget(location, hop.url.href), headers: new core.Headers(hop.headers) };
  if (next.url.origin !== hop.url.origin) for (const name of CREDENTIALS) next.headers.delete(name);

  if (status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST') {
    for (const name of ABOUT_THE_BODY) next.headers.delete(name);
    return { ...next, method: 'GET', content: undefined };
  }
  if (hop.content !== undefined && !isWhole(hop.content)) {
    throw new TypeError(
      "A redirect asks for the request's body again, but it was a stream. Send a buffer instead.",
    );
  }
  return next;
}

function discard({ stream }: Fetched): void {
  if (stream !== undefined) new Inflow(stream, undefined).cancel(undefined);
}

function toResponse(
  hop: Hop,
  fetched: Fetched,
  headers: Headers,
  { encoded, redirected, signal }: { encoded: boolean; redirected: boolean; signal: AbortSignal | undefined },
): Response {
  const { status, statusText, stream, length } = fetched;
  const fields = { status, statusText, headers, encoded, redirected, url: hop.url.href };
  if (hop.method === 'HEAD' || BODILESS.includes(status)) {
    discard(fetched);
    return core.fetchedResponse({ ...fields, contents: null });
  }
  if (stream === undefined) return core.fetchedResponse({ ...fields, contents: new core.Contents('') });

  const named = encoded ? null : headers.get('content-encoding');
  // As in workerd, any other encoding is left to the script.
  const encoding = named === 'gzip' || named === 'br' ? named : undefined;
  const body = new Inflow(stream, length, encoding);
  const cancel = (reason: unknown) => {
    body.cancel(reason);
  };
  if (signal?.aborted) cancel(signal.reason);
  else if (signal) body.onEnd = load('events').follow(signal, cancel);
  return core.fetchedResponse({ ...fields, contents: new core.Contents(body) });
}

const group = { fetch };

export type Group = typeof group;
provide(group);
