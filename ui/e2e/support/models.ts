import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Sigil } from './sigil';

export interface ModelServer {
  url: string;
  /** Answers only to this key, if there is one. */
  key?: string;
  /** Chat calls get a 500. */
  broken?: boolean;
  /** Chat calls get a 429. */
  limited?: boolean;
  /** Chat calls get the first piece of a stream, and no more. */
  stalls?: boolean;
  /** The model of each chat call that it has answered. */
  asked: string[];
  close: () => void;
}

/** An OpenAI-style server on loopback, with the models `small` and `large`. Each answer uses 7 + 3 tokens. */
export async function startModelServer(key?: string): Promise<ModelServer> {
  const server = createServer((request, response) => {
    const answer = (status: number, body: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

    if (mock.key && request.headers.authorization !== `Bearer ${mock.key}`)
      return answer(401, { error: { message: 'Wrong key' } });
    if (request.method === 'GET') return answer(200, { data: [{ id: 'small' }, { id: 'large' }] });
    if (mock.broken) return answer(500, { error: { message: 'Out of order' } });
    if (mock.limited) return answer(429, { error: { message: 'Slow down' } });
    if (mock.stalls)
      return void response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'Hel' } }] })}\n\n`);
    void json(request).then((body) => {
      mock.asked.push((body as { model: string }).model);
      answer(200, {
        choices: [{ index: 0, message: { role: 'assistant', content: 'Hello' }, finish_reason: 'stop' }],
        usage: { prompt_tokens: 7, completion_tokens: 3 },
      });
    });
  }).listen(0, '127.0.0.1');
  const mock: ModelServer = { url: '', key, asked: [], close: () => server.close().closeAllConnections() };
  await once(server, 'listening');
  mock.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return mock;
}

/** Makes a chat call, and returns the name of the upstream that answered. */
export async function chat(sigil: Sigil, model = 'any'): Promise<string | null> {
  const body = { model, messages: [{ role: 'user', content: 'Hi' }] };
  const response = await sigil.ask('/v1/chat/completions', { body });
  await response.text();
  return response.headers.get('x-sigil-upstream');
}
