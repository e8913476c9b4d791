// A call that comes straight from its caller, by a signed link or with a published key, or from a
// Cron Trigger.

import { SCHEDULED_HEADER } from '../../../../sigil-sandbox/js/src/shared/scheduled.ts';
import { encoder, sha256Hex } from '../shared/bytes.ts';
import type { Pass } from '../shared/pass.ts';
import { STAMP_HEADER } from '../shared/stamp.ts';
import { Call, type Listener } from './call.ts';
import { faultOf, logEntry, placed } from './fault.ts';
import { InputError } from './input.ts';
import type { Schedule } from './manifest.ts';
import type { Unit } from './unit.ts';

export const PASS_PARAMETER = 'sigil_pass';
const KEY_PARAMETER = 'sigil_key';
const KEY_HEADER = 'x-sigil-key';

/** The guard replaces the global one. This one writes to Cloudflare's own logs. */
const platformConsole = console;

export type Visitor = Pick<Pass, 'caller' | 'request_id' | 'drop'>;

/** A webhook's sender may have a use of its own for `Authorization`, so each place is tried. */
export async function keyHolder(request: Request, keyHash: string): Promise<Visitor | undefined> {
  const offers = [
    {
      key: /^bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1],
      drop: ['authorization'],
    },
    { key: request.headers.get(KEY_HEADER), drop: [] },
    { key: new URL(request.url).searchParams.get(KEY_PARAMETER), drop: [] },
  ];
  for (const { key, drop } of offers) {
    // How long two hashes take to compare says nothing about the key.
    if (key && (await sha256Hex(encoder.encode(key))) === keyHash) return { caller: '@published', drop };
  }
  return undefined;
}

export function serveDirect(
  unit: Unit,
  outer: Request,
  visitor: Visitor,
  context: ExecutionContext,
  find: (name: string) => Unit,
): Promise<Response> {
  return serve(unit, withoutCredentials(outer, visitor), context, find);
}

/** Makes the request that the console would. A failure is thrown, so that Cloudflare records it as one. */
export async function serveScheduled(
  unit: Unit,
  { cron, input }: Schedule,
  time: number,
  context: ExecutionContext,
  find: (name: string) => Unit,
): Promise<void> {
  const headers = {
    [SCHEDULED_HEADER]: `${String(time)} ${cron}`,
    'x-sigil-caller': '@published',
    'x-request-id': crypto.randomUUID(),
    'content-type': 'application/json',
  };
  const init = input === null ? { headers } : { headers, method: 'POST', body: JSON.stringify(input) };
  const response = await serve(unit, new Request('http://capability.localhost/', init), context, find);
  const text = await response.text();
  if (response.status >= 400) {
    throw new Error(`${unit.name} answered ${String(response.status)}: ${unit.mask(text).slice(0, 2000)}`);
  }
}

async function serve(
  unit: Unit,
  request: Request,
  context: ExecutionContext,
  find: (name: string) => Unit,
): Promise<Response> {
  const listener: Listener = {
    logged: (name, level, message) => {
      platformConsole[level](`${name}: ${find(name).mask(message)}`);
    },
    calledDependency: () => undefined,
  };
  const call = new Call(request.headers, context, listener);
  let input;
  try {
    if (unit.isExecute) input = unit.input.prepare(await request.text(), new URL(request.url).searchParams);
    else request = await unit.input.apply(request);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return failure(400, { error: error.message, code: error.code, field: error.field });
  }
  try {
    return stamped(await (unit.isExecute ? unit.execute(call, input) : unit.fetch(call, request)));
  } catch (error) {
    const fault = faultOf(error, unit.name);
    call.log(unit.name, 'error', logEntry(fault));
    const sentence = `${unit.name} failed: ${unit.mask(placed(fault)).slice(0, 2000)}.`;
    return failure(500, { error: sentence, code: 'capability_error' });
  }
}

function withoutCredentials(request: Request, { caller, request_id, drop }: Visitor): Request {
  const url = new URL(request.url);
  // By hand, since `searchParams` would encode the others afresh, and a webhook may sign its URL.
  const isOurs = (pair: string) => {
    const parameter = new URLSearchParams(pair);
    return parameter.has(PASS_PARAMETER) || parameter.has(KEY_PARAMETER);
  };
  const pairs = url.search.slice(1).split('&');
  url.search = pairs.filter((pair) => !isOurs(pair)).join('&');

  const inner = new Request(url, request);
  dropOurs(inner.headers);
  for (const name of drop ?? []) inner.headers.delete(name);
  if (caller) inner.headers.set('x-sigil-caller', caller);
  inner.headers.set('x-request-id', request_id ?? crypto.randomUUID());
  return inner;
}

function dropOurs(headers: Headers): void {
  for (const name of [...headers.keys()]) if (name.startsWith('x-sigil-')) headers.delete(name);
}

function stamped(original: Response): Response {
  const response = new Response(original.body, original);
  dropOurs(response.headers);
  response.headers.set(STAMP_HEADER, 'ran');
  return response;
}

function failure(status: number, body: { error: string; code: string; field?: string }): Response {
  return Response.json(body, { status, headers: { [STAMP_HEADER]: 'ran', 'x-sigil-error': body.code } });
}
