import { isJson } from '#lib/json';
import { Failure } from './failure';
import { host } from './host';

export interface Call {
  capability: string;
  method: string;
  /** A path and query below the capability's URL. */
  suffix: string;
  body?: string;
}

export interface CallResult {
  status: number;
  headers: [string, string][];
  coldStart: boolean;
  /** Until the head of the answer. */
  durationMs: number;
  /** As much of the body as has arrived. */
  text: string;
  /** The body went on past what is worth showing, and the call was dropped there. */
  cut: boolean;
}

const MAX_CHARACTERS = 256 * 1024;

/** Calls a capability as the owner, and yields the answer again each time more of it arrives. */
export async function* call(what: Call, signal: AbortSignal): AsyncGenerator<CallResult> {
  const request = toRequest(what, signal);
  const began = performance.now();
  const response = await host.fetch(request);
  if (response.type === 'opaqueredirect') {
    throw new Failure('It answered with a redirect, which a browser hides. The window and curl can show it.');
  }

  const head = {
    status: response.status,
    headers: [...response.headers],
    coldStart: response.headers.get('x-sigil-cold-start') === 'true',
    durationMs: performance.now() - began,
  };
  let text = '';
  yield { ...head, text, cut: false };
  if (!response.body) return;

  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    text += decoder.decode(next.value, { stream: true });
    const cut = text.length > MAX_CHARACTERS;
    yield { ...head, text: text.slice(0, MAX_CHARACTERS), cut };
    if (cut) return reader.cancel();
  }
}

/** The path and query of a call, encoded as they are sent. curl would read brackets and braces as a pattern. */
export function pathOf({ capability, suffix }: Call): string {
  const typed = `/run/${capability}${/^[/?]|^$/.test(suffix) ? '' : '/'}${suffix}`;
  const { pathname, search } = new URL(typed, host.origin);
  return (pathname + search).replace(/[[\]{}]/g, encodeURIComponent);
}

function toRequest(what: Call, signal: AbortSignal): Request {
  const { capability, method, body } = what;
  const url = new URL(pathOf(what), host.origin);
  if (!`${url.pathname}/`.startsWith(`/run/${capability}/`))
    throw new Failure('That path leads out of the capability.');
  const headers = body ? { 'content-type': isJson(body) ? 'application/json' : 'text/plain' } : undefined;
  return new Request(url, { method, headers, body: body || undefined, signal });
}
