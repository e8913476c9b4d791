// `http.ClientRequest`, as one `fetch` that follows no redirect and decodes no body.

import type { Listener } from 'events';
import type { Done } from 'readable-stream/lib/stream.js';

import type { Response } from '../../core/response.ts';
import type { AbortSignal } from '../../events/abort.ts';
import { aborted, coded, unsupported } from '../shared/errors.ts';
import { type HeaderValue, OutgoingMessage } from './outgoing.ts';
import { IncomingMessage } from './response.ts';
import { Socket } from './socket.ts';

export interface Options {
  agent?: unknown;
  auth?: string | null;
  headers?: Record<string, HeaderValue> | (string | string[])[];
  host?: string | null;
  hostname?: string | null;
  method?: string;
  path?: string | null;
  port?: string | number | null;
  protocol: string;
  signal?: AbortSignal;
  socketPath?: string;
  timeout?: number;
}

const { Buffer } = load('node/buffer');
const { nextTick } = load('node/process');

/** The parent frames the message and names its host. */
const NOT_SENT = ['connection', 'content-length', 'expect', 'host', 'keep-alive', 'transfer-encoding'];

/** The parent tells of a failure in words, and clients decide whether to retry by a code. */
const CODES: [RegExp, string][] = [
  [/ is refused: /, 'EACCES'],
  [/ failed: .*refused/i, 'ECONNREFUSED'],
  [/ failed: .*(lookup|no such host)/i, 'ENOTFOUND'],
  [/ failed: .*timed out/i, 'ETIMEDOUT'],
  [/ failed: .*(reset|closed)/i, 'ECONNRESET'],
];

function toNodeError({ message }: Error): Error {
  return coded(CODES.find(([words]) => words.test(message))?.[1] ?? 'ERR_NETWORK', message);
}

export class ClientRequest extends OutgoingMessage {
  readonly protocol: string;
  readonly host: string;
  readonly method: string;
  readonly agent: unknown;
  readonly socket: Socket;
  readonly connection: Socket;
  readonly reusedSocket = false;
  path: string;
  aborted = false;
  res: IncomingMessage | null = null;
  readonly #origin: string;
  readonly #controller = new (load('events').AbortController)();
  readonly #unfollow: (() => void) | undefined;

  constructor(options: Options, onResponse?: Listener) {
    super();
    const { agent, auth, headers = {}, port, protocol, signal, timeout } = options;
    if (options.socketPath) throw unsupported('A request with a `socketPath`', 'Use a URL');
    this.protocol = protocol;
    this.host = [options.hostname, options.host].find(Boolean) ?? 'localhost';
    this.method = (options.method ?? 'GET').toUpperCase();
    this.path = options.path ?? '/';
    this.agent = agent;
    if (/[^!-\xff]/.test(this.path)) {
      throw coded('ERR_UNESCAPED_CHARACTERS', 'Request path contains unescaped characters', TypeError);
    }
    const host = /^[^[].*:.*:|^::/.test(this.host) ? `[${this.host}]` : this.host;
    this.#origin = new (load('url').URL)(`${protocol}//${host}${port ? `:${port}` : ''}`).origin;

    if (Array.isArray(headers)) {
      const flat = headers.flat();
      for (let at = 0; at < flat.length; at += 2) this.appendHeader(flat[at] ?? '', flat[at + 1] ?? '');
    } else for (const [name, value] of Object.entries(headers)) this.setHeader(name, value);
    if (!this.hasHeader('host')) this.setHeader('Host', this.#origin.slice(protocol.length + 2));
    if (auth && !this.hasHeader('authorization')) {
      this.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
    }

    this.socket = this.connection = new Socket(protocol === 'https:', (error) => this.destroy(error));
    this.socket.on('timeout', () => {
      this.emit('timeout');
      this.res?.emit('timeout');
    });
    if (timeout) this.setTimeout(timeout);
    if (onResponse) this.once('response', onResponse);
    const abort = () => this.destroy(aborted(signal?.reason));
    if (signal?.aborted) abort();
    else this.#unfollow = signal && load('events').follow(signal, abort);
    nextTick(() => {
      if (this.destroyed) return;
      this.emit('socket', this.socket);
      this.socket.connect();
      if (this.hasHeader('expect')) this.emit('continue');
    });
  }

  setTimeout(milliseconds: number, listener?: Listener): this {
    if (listener) this.once('timeout', listener);
    this.socket.setTimeout(milliseconds);
    return this;
  }

  setNoDelay(): void {
    // The parent makes the connections, and chooses this for itself.
  }

  setSocketKeepAlive(): void {
    // The same.
  }

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit('abort'));
    this.aborted = true;
    this.destroy();
  }

  override _final(done: Done): void {
    // Clients offer Zstandard if `zlib` has its functions, and here those only refuse.
    const accepted = this.getHeader('accept-encoding');
    if (typeof accepted === 'string')
      this.setHeader('Accept-Encoding', accepted.replace(/,\s*zstd\b[^,]*|^zstd\b[^,]*,\s*/, ''));
    this.headersSent = true;
    const headers = Object.entries(this.getHeaders())
      .filter(([name]) => !NOT_SENT.includes(name))
      .map(([name, value]) => [name, [value].flat().join(name === 'cookie' ? '; ' : ', ')]);
    const body = Buffer.concat(this.chunks.splice(0));
    const init = {
      method: this.method,
      headers,
      body: body.length > 0 ? body : null,
      redirect: 'manual',
      encodeResponseBody: 'manual',
      signal: this.#controller.signal,
    };
    // A path that is a whole URL is meant for a proxy. It must not run on into the name of the host.
    const path = this.path.startsWith('/') ? this.path : `/${this.path}`;
    load('fetch')
      .fetch(this.#origin + path, init)
      .then(
        (response) => {
          nextTick(this.#receive.bind(this), response);
        },
        (error: unknown) => this.destroy(toNodeError(error as Error)),
      );
    done();
  }

  override _destroy(error: unknown, done: Done): void {
    const { res } = this;
    this.socket.release();
    this.#unfollow?.();
    if (!res?.complete) {
      res?.destroy(coded('ECONNRESET', 'aborted'));
      this.#controller.abort();
    }
    done(error ?? (res ? null : coded('ECONNRESET', 'socket hang up')));
    nextTick(() => this.socket.emit('close', Boolean(error)));
  }

  #receive(response: Response): void {
    if (this.destroyed) return;
    this.socket.noteActivity();
    const message = (this.res = IncomingMessage.of(response, this.socket));
    message.req = this;
    message.once('close', () => this.destroy());
    if (!this.emit('response', message)) message.resume();
  }
}
