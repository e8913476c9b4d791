// `http.IncomingMessage`, over the response to a `fetch`.

import type { Listener } from 'events';
import type { Done } from 'readable-stream/lib/stream.js';

import type { Response } from '../../core/response.ts';
import { isWhole, type Source } from '../../shared/source.ts';
import { coded } from '../shared/errors.ts';
import type { Socket } from './socket.ts';

const { toBuffer } = load('node/buffer');
const { nextTick } = load('node/process');

export class IncomingMessage extends load('node/stream').stream.Readable {
  readonly httpVersion = '1.1';
  readonly httpVersionMajor = 1;
  readonly httpVersionMinor = 1;
  headers: Record<string, string | string[]> = {};
  rawHeaders: string[] = [];
  trailers = {};
  rawTrailers = [];
  statusCode: number | null = null;
  statusMessage: string | null = null;
  method = null;
  url = '';
  complete = false;
  aborted = false;
  req: unknown;
  connection: Socket | undefined;
  #body: Source | undefined;

  constructor(public socket?: Socket) {
    super();
    this.connection = socket;
  }

  static of(response: Response, socket: Socket): IncomingMessage {
    const message = new IncomingMessage(socket);
    message.statusCode = response.status;
    message.statusMessage = response.statusText;
    for (const [name, value] of response.headers) {
      // A client that saw this would look for the last chunk on the socket.
      if (name === 'transfer-encoding') continue;
      message.rawHeaders.push(name, value);
      Reflect.set(message.headers, name, name === 'set-cookie' ? response.headers.getSetCookie() : value);
    }
    // A fetched body is either empty or still to come.
    const body = load('core').contentsOf(response)?.take();
    if (body !== undefined && !isWhole(body)) message.#body = body;
    return message;
  }

  get headersDistinct(): object {
    return Object.fromEntries(Object.entries(this.headers).map(([name, value]) => [name, [value].flat()]));
  }

  setTimeout(milliseconds: number, listener?: Listener): this {
    if (listener) this.on('timeout', listener);
    this.socket?.setTimeout(milliseconds);
    return this;
  }

  override _read(): void {
    const take = (chunk: unknown) => {
      this.socket?.noteActivity();
      this.complete = chunk === null;
      if (this.complete) this.socket?.release();
      this.push(chunk === null ? null : toBuffer(chunk, 'chunk'));
    };
    (this.#body?.read() ?? Promise.resolve(null)).then(
      (chunk) => {
        if (!this.destroyed) nextTick(take, chunk);
      },
      (cause: unknown) => this.destroy(Object.assign(coded('ECONNRESET', 'aborted'), { cause })),
    );
  }

  override _destroy(error: unknown, done: Done): void {
    this.socket?.release();
    if (!this.complete) {
      this.aborted = true;
      this.#body?.cancel(error);
      this.emit('aborted');
    }
    // As in Node, a response that nobody listens to fails in silence.
    done(this.listenerCount('error') > 0 ? error : null);
  }
}
