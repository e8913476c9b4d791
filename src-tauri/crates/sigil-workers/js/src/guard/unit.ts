// One capability inside the script: the one that was called, or a dependency.

import {
  hasScheduled,
  NO_FETCH_HANDLER,
  runScheduled,
  SCHEDULED_HEADER,
} from '../../../../sigil-sandbox/js/src/shared/scheduled.ts';
import type { StoreMethods } from '../shared/store.ts';
import { finishing, finishKvRequests } from './background.ts';
import { type Call, running } from './call.ts';
import { callDependency } from './dependency.ts';
import { faultOf, logEntry } from './fault.ts';
import { InputRules } from './input.ts';
import type { Env, UnitEntry } from './manifest.ts';

type Execute = (input: unknown, deps: object, env: object) => Promise<unknown>;

interface Handler {
  fetch?(request: Request, env: object, context: object): unknown;
}

export class Unit {
  readonly name: string;
  readonly version: number;
  readonly isExecute: boolean;
  readonly input: InputRules;
  readonly #exported: unknown;
  readonly #env: Record<string, unknown>;
  readonly #deps = {};
  readonly #secrets: [name: string, value: string][];

  constructor(entry: UnitEntry, exported: unknown, env: Env, find: (name: string) => Unit) {
    this.name = entry.name;
    this.version = entry.version;
    this.isExecute = entry.isExecute;
    this.input = new InputRules(entry.schema);
    this.#exported = exported;
    this.#env = Object.fromEntries(entry.bindings.map(([name, slot]) => [name, env[slot] ?? lent(slot)]));
    Object.values(this.#env).forEach(finishKvRequests);
    const texts = Object.entries(this.#env).filter((it): it is [string, string] => typeof it[1] === 'string');
    // A secret has one value, whoever binds it, and all the code in a script is approved for each.
    Object.assign(
      (globalThis as { process?: { env: object } }).process?.env ?? {},
      Object.fromEntries(texts),
    );
    this.#secrets = texts
      .filter(([, value]) => value !== '')
      .flatMap(([name, value]) => spellings(value).map((spelling): [string, string] => [name, spelling]))
      .sort(([, first], [, second]) => second.length - first.length);
    for (const [place, [alias, name]] of entry.requires.entries()) {
      const value = (input?: unknown) => finishing(callDependency(find(name), input));
      // Of a dependency's two names, a loop meets only the first.
      const enumerable = entry.requires[place - 1]?.[1] !== name;
      Object.defineProperty(this.#deps, alias, { value, enumerable, writable: true, configurable: true });
    }
    if (!entry.isExecute && entry.requires.length > 0) this.#env.deps = this.#deps;
  }

  /** Runs a function body. */
  execute(call: Call, input: unknown): Promise<Response> {
    return running.run({ call, unit: this.name }, async () =>
      answerWith(await (this.#exported as Execute)(input, this.#deps, this.#env)),
    );
  }

  /** Runs a module's handler. */
  fetch(call: Call, request: Request): Promise<Response> {
    const context = {
      props: {},
      passThroughOnException: () => undefined,
      waitUntil: (work: unknown) => {
        const report = (error: unknown) => {
          call.log(this.name, 'error', logEntry(faultOf(error, this.name), 'Uncaught (in waitUntil)'));
        };
        call.extend(Promise.resolve(work).then(() => undefined, report));
      },
    };
    return running.run({ call, unit: this.name }, async () => {
      const [worker, due] = [this.#exported as Handler, request.headers.get(SCHEDULED_HEADER)];
      if (due !== null && hasScheduled(worker)) {
        return answerWith((await runScheduled(worker, due, await request.text(), this.#env)) ?? '');
      }
      if (!worker.fetch) return new Response(NO_FETCH_HANDLER, { status: 404 });
      return checked(await worker.fetch(request, this.#env, context));
    });
  }

  /** For text that goes anywhere but to the console, which does its own masking. */
  mask(text: string): string {
    return this.#secrets.reduce(
      (masked, [name, value]) => masked.replaceAll(value, `[secret ${name}]`),
      text,
    );
  }
}

/** As it is, in JSON, and in a URL. */
function spellings(value: string): string[] {
  const form = new URLSearchParams([['', value]]).toString().slice(1);
  return [...new Set([value, JSON.stringify(value).slice(1, -1), form, form.replaceAll('+', '%20')])];
}

function answerWith(result: unknown): Response {
  if (typeof result === 'string') return new Response(result);
  if (result instanceof Response) return checked(result);
  const json = JSON.stringify(result) as string | undefined;
  return new Response(json ?? 'null', { headers: { 'content-type': 'application/json' } });
}

function checked(response: unknown): Response {
  if (!(response instanceof Response)) throw new TypeError('The fetch handler did not return a Response.');
  if (response.status === 0) throw new TypeError('The fetch handler returned Response.error().');
  return response;
}

/** A KV namespace that the gateway lends anew with each call. */
function lent(slot: string): StoreMethods {
  const method =
    (name: keyof StoreMethods) =>
    async (...args: unknown[]) => {
      const store = running.getStore()?.call.loans.stores?.[slot];
      if (!store) throw new Error('KV can be used only during a call.');
      try {
        return await store[name](...args);
      } catch (error) {
        // Made again here, so that its stack has the author's line.
        throw error instanceof TypeError ? new TypeError(error.message) : new Error((error as Error).message);
      }
    };
  return {
    get: method('get'),
    getWithMetadata: method('getWithMetadata'),
    put: method('put'),
    delete: method('delete'),
    list: method('list'),
  };
}
