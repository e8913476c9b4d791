import { Channel, invoke } from '@tauri-apps/api/core';
import { Failure } from '../failure';
import type { RuntimeEvent } from '../types';
import type { Host } from './contract';

interface Head {
  status: number;
  headers: [string, string][];
}

/** `Response` refuses a body with these. */
const BODILESS = new Set([204, 205, 304]);

/** The desktop window: `fetch` made of the commands in src-tauri/src/bridge.rs. */
export class WindowHost implements Host {
  /** Only makes URLs whole, since nothing is sent over a network. */
  readonly origin = 'http://localhost';
  #exchanges = 0;

  async open(): Promise<void> {
    await command('start');
  }

  async fetch(request: Request): Promise<Response> {
    const { method, signal } = request;
    const { pathname, search } = new URL(request.url);
    const sent = {
      method,
      path: pathname + search,
      headers: [...request.headers],
      body: await request.text(),
    };

    const { id, cancel } = this.#begin(signal);
    try {
      const head = await command<Head>('send', { id, request: sent });
      signal.throwIfAborted();
      if (!BODILESS.has(head.status))
        return new Response(new ReadableStream({ pull: reader(id), cancel }), head);
      await cancel();
      return new Response(null, head);
    } catch (thrown) {
      await cancel();
      throw thrown;
    }
  }

  async watch(deliver: (event: RuntimeEvent) => void, signal: AbortSignal): Promise<void> {
    const { id, cancel } = this.#begin(signal);
    const channel = new Channel<RuntimeEvent[]>((batch) => {
      // The first `cancel` can overtake the command that it was meant to end.
      if (signal.aborted) void cancel();
      else batch.forEach((event) => deliver(event));
    });
    await command('watch', { id, channel }).finally(cancel);
  }

  #begin(signal: AbortSignal) {
    signal.throwIfAborted();
    const id = ++this.#exchanges;
    const cancel = () => command<undefined>('cancel', { id });
    signal.addEventListener('abort', () => void cancel());
    return { id, cancel };
  }
}

function reader(id: number) {
  return async (body: ReadableStreamDefaultController<Uint8Array>) => {
    const chunk = new Uint8Array(await command<ArrayBuffer>('read', { id }));
    if (chunk.length > 0) body.enqueue(chunk);
    else body.close();
  };
}

export async function command<T>(name: string, values?: Record<string, unknown>): Promise<T> {
  try {
    return await invoke<T>(name, values);
  } catch (thrown) {
    throw Failure.from(thrown);
  }
}
