import { connect, type Socket } from 'node:net';
import type { Sigil } from './sigil';

const CONNECTIONS = 64;
const TICK_MS = 4;
/** A backlog beyond this is dropped, so that a slow moment is not followed by a burst. */
const BACKLOG_SECONDS = 0.25;

/** Calls at a steady rate. It writes HTTP by hand, since `fetch` would take more CPU than the calls do. */
export class Load {
  answered = 0;
  /** Answers other than 200, and connections that broke. */
  failed = 0;
  readonly #sockets: Socket[];
  readonly #timer: NodeJS.Timeout;

  /** `pick` names the capability for each call. */
  constructor(sigil: Sigil, perSecond: number, pick: (call: number) => string) {
    const { hostname, port, host } = new URL(sigil.url);
    const headers = `host: ${host}\r\nauthorization: Bearer ${sigil.ownerToken}\r\n\r\n`;
    const idle: Socket[] = [];
    let [sent, due, last] = [0, 0, performance.now()];

    const send = () => {
      for (; due >= 1 && idle.length > 0; due--)
        idle.shift()?.write(`GET /run/${pick(sent++)} HTTP/1.1\r\n${headers}`);
    };
    this.#sockets = Array.from({ length: CONNECTIONS }, () => {
      const socket = connect({ host: hostname, port: Number(port), noDelay: true }, () => idle.push(socket));
      socket.on('error', () => this.failed++);
      return socket.setEncoding('latin1').on('data', (data: string) => {
        const status = /HTTP\/1\.1 (\d{3})/.exec(data)?.[1];
        if (!status) return;
        if (status === '200') this.answered++;
        else this.failed++;
        idle.push(socket);
        send();
      });
    });
    this.#timer = setInterval(() => {
      const now = performance.now();
      due = Math.min(due + ((now - last) / 1000) * perSecond, perSecond * BACKLOG_SECONDS);
      last = now;
      send();
    }, TICK_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
    for (const socket of this.#sockets) socket.destroy();
  }
}
