// `await deps[name](input)`. Workers cannot reach the console or each other, so a dependency is a
// module of the same script.

import { decoder, join } from '../shared/bytes.ts';
import { type Call, running } from './call.ts';
import { faultOf, logEntry, placed } from './fault.ts';
import type { Unit } from './unit.ts';

const HOST = 'capability.localhost';
const RESULT_MB = 25;

export async function callDependency(unit: Unit, input: unknown = {}): Promise<unknown> {
  const call = running.getStore()?.call;
  if (!call) throw new Error('A dependency can be called only during a call.');
  const json = JSON.stringify(input);
  const prepared = unit.isExecute ? unit.input.prepare(json, new URLSearchParams()) : undefined;
  const request = unit.isExecute ? undefined : await unit.input.apply(post(call, json));
  call.countDependency(unit.name);

  let response, bytes;
  try {
    response = await (request ? unit.fetch(call, request) : unit.execute(call, prepared));
    bytes = await collect(response);
  } catch (error) {
    const fault = faultOf(error, unit.name);
    call.log(unit.name, 'error', logEntry(fault));
    // eslint-disable-next-line preserve-caught-error -- The cause could hold the dependency's secrets.
    throw new Error(`${unit.name} failed: ${unit.mask(placed(fault))}.`);
  }
  if (!bytes) throw new Error(`The answer is over ${RESULT_MB} MB, the most that a dependency can return.`);
  if (!response.ok) {
    const text = unit.mask(decoder.decode(bytes)).slice(0, 500);
    throw new Error(`${unit.name} answered ${response.status}: ${text}`);
  }
  return valueOf(bytes, response.headers.get('content-type') ?? '');
}

function post(call: Call, body: string): Request {
  const headers = [...call.introduction, ['host', HOST], ['content-type', 'application/json']];
  return new Request(`http://${HOST}/`, { method: 'POST', headers, body });
}

/** Gives nothing if there is too much. */
async function collect(response: Response): Promise<Uint8Array | undefined> {
  const chunks = [];
  let length = 0;
  for await (const chunk of (response.body as ReadableStream<Uint8Array> | null) ?? []) {
    length += chunk.length;
    if (length > RESULT_MB << 20) return undefined;
    chunks.push(chunk);
  }
  return join(chunks);
}

function valueOf(bytes: Uint8Array, type: string): unknown {
  let text;
  try {
    text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return bytes;
  }
  if (/^[^;]*[/+]json\s*(;|$)/i.test(type)) return JSON.parse(text);
  return type === 'application/octet-stream' ? bytes : text;
}
