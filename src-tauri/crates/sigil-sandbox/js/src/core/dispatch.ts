// The engine's two ways in: the start of the module, and each call.

import type { Scheduled } from '../shared/scheduled.ts';
import { isWhole, type Whole } from '../shared/source.ts';
import { isObject } from '../shared/webidl.ts';
import { Contents } from './contents.ts';
import { guardCodeGeneration } from './globals.ts';
import { blockOf, headersFrom } from './headers.ts';
import { type Cancellation, type Request, requestFrom } from './request.ts';
import { type Fields, fieldsOf, jsonResponse, Response } from './response.ts';

declare const native: {
  started(): void;
  /** False if the body is too large to travel with its head. */
  respond(call: number, status: number, headers: string, body: Whole): boolean;
  fail(call: number, error: unknown): void;
  /** Keeps the call open until a matching `release`. */
  extend(call: number): void;
  release(call: number): void;
  /** Logs an exception that no caller will see. */
  report(error: unknown): void;
};

interface Program {
  /** The author wrote the body of `async (input, deps, env)`, and not a module. */
  isExecute: boolean;
  /** Packages compile templates and schemas whenever they are used. */
  hasPackages: boolean;
  texts: [name: string, value: string][];
  stores: string[];
  databases: string[];
  services: [name: string, origin: string][];
  notifiers: string[];
  servers: string[];
  dependencies: string[];
}

type Handler = (request: Request, context: ExecutionContext) => unknown;

const START = 0;

const endCodeGeneration = guardCodeGeneration();
let handler: Handler;

/** `evaluation` settles once the module's top level has run. */
export async function start(
  evaluation: Promise<void>,
  exports: { default?: unknown },
  program: Program,
): Promise<void> {
  try {
    await evaluation;
    if (!program.hasPackages) endCodeGeneration();
    handler = handlerFor(exports.default, program);
    native.started();
  } catch (error) {
    native.fail(START, error);
  }
}

/** Begins a call, and returns what cancels it. A `body` that is a number names a stream. */
export function dispatch(
  call: number,
  method: string,
  url: string,
  headers: string,
  body: Uint8Array | number | undefined,
  length: number | undefined,
): () => void {
  let contents = null;
  if (method !== 'GET' && method !== 'HEAD') {
    contents = new Contents(
      typeof body === 'number' ? new (load('pipes').Inflow)(body, length) : (body ?? ''),
    );
  }
  const cancellation: Cancellation = { cancelled: false, controller: undefined };
  void serve(call, requestFrom({ method, url, headers, contents, redirect: 'manual', cancellation }));
  return () => {
    cancellation.cancelled = true;
    cancellation.controller?.abort();
  };
}

export class ExecutionContext {
  readonly #call: number;
  readonly props = {};

  constructor(key: unknown, call: number) {
    if (key !== serve) throw new TypeError('Illegal constructor');
    this.#call = call;
  }

  waitUntil(promise: unknown): void {
    native.extend(this.#call);
    void releaseAfter(this.#call, promise);
  }

  passThroughOnException(): void {
    // There is no origin server to pass a request through to.
  }
}

async function releaseAfter(call: number, promise: unknown): Promise<void> {
  try {
    await promise;
  } catch (error) {
    native.report(error);
  }
  native.release(call);
}

async function serve(call: number, request: Request): Promise<void> {
  try {
    const response = fieldsOf(await handler(request, new ExecutionContext(serve, call)));
    if (!response) throw new TypeError('The fetch handler did not return a Response.');
    if (response.status === 0) throw new TypeError('The fetch handler returned Response.error().');
    const block = blockToSend(response);
    const content = response.contents?.take() ?? '';
    if (!(isWhole(content) && native.respond(call, response.status, block, content))) {
      load('pipes').respond(call, response.status, block, content);
    }
  } catch (error) {
    native.fail(call, error);
  }
}

/**
 * To workerd, `Content-Encoding: gzip` asks for a plain body to be compressed, which is how a
 * fetched and decoded response can be passed on. Sending it plain gives the caller the same bytes.
 */
function blockToSend({ headers, encoded }: Fields): string {
  const block = blockOf(headers);
  if (encoded || !block.includes('\ncontent-encoding:')) return block;
  const plain = headersFrom(block, false);
  if (/^(gzip|br)$/.test(plain.get('content-encoding') ?? '')) plain.delete('content-encoding');
  return blockOf(plain);
}

function handlerFor(exported: unknown, program: Program): Handler {
  const { isExecute, texts, stores, databases, services, notifiers, servers, dependencies } = program;
  const env: Record<string, unknown> = Object.fromEntries<unknown>([
    ...texts,
    ...stores.map((name) => [name, load('kv').open(name)] as const),
    ...databases.map((name) => [name, load('d1').open(name)] as const),
    ...services.map(([name, origin]) => [name, load('services').open(origin)] as const),
    ...servers.map((name) => [name, load('tools').open(name)] as const),
    ...notifiers.map((name) => [name, load('notify').open()] as const),
  ]);
  const deps = dependencies.length > 0 ? load('deps').bindAll(dependencies) : {};

  if (isExecute) {
    const execute = exported as (input: unknown, deps: object, env: object) => Promise<unknown>;
    return async (request) =>
      answerWith(await execute(JSON.parse((await request.text()) || '{}'), deps, env));
  }

  // Some routers answer to any name, but do not claim to have it.
  const has = (name: string) =>
    isObject(exported) && name in exported && typeof Reflect.get(exported, name) === 'function';
  for (const name of ['queue', 'email', 'tail'].filter(has)) {
    throw new TypeError(
      `A \`${name}\` handler is not supported: only \`fetch\` and \`scheduled\` are ever called. Remove it`,
    );
  }
  if (!has('fetch') && !has('scheduled')) {
    throw new TypeError(
      'The module has no handler. Write: export default { fetch(request, env, ctx) { … } }',
    );
  }
  if (dependencies.length > 0) env.deps = deps;
  const worker = exported as { fetch(request: Request, env: object, context: ExecutionContext): unknown };
  if (!has('scheduled')) return (request, context) => worker.fetch(request, env, context);

  const { runScheduled, SCHEDULED_HEADER, NO_FETCH_HANDLER } = load('scheduled');
  return async (request, context) => {
    const due = request.headers.get(SCHEDULED_HEADER);
    if (due === null) {
      return has('fetch')
        ? worker.fetch(request, env, context)
        : new Response(NO_FETCH_HANDLER, { status: 404 });
    }
    return answerWith((await runScheduled(exported as Scheduled, due, await request.text(), env)) ?? '');
  };
}

function answerWith(result: unknown): unknown {
  if (typeof result === 'string') return new Response(result);
  if (fieldsOf(result)) return result;
  const json = JSON.stringify(result) as string | undefined;
  return jsonResponse(json ?? 'null', undefined);
}
