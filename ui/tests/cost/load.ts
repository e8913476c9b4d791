import { connect, type Socket } from 'node:net';
import type { Home } from '../support/home';

const CONNECTIONS = 32;
const TICK_MS = 5;

/** Calls capabilities in turn at a steady rate. `fetch` would take more CPU than the app does. */
export class Load {
  answered = 0;
  readonly #sockets: Socket[];
  readonly #timer: NodeJS.Timeout;
  #problem: Error | undefined;

  private constructor(url: URL, requests: string[], perSecond: number) {
    const began = performance.now();
    const free: Socket[] = [];
    let sent = 0;
    const sendDue = () => {
      const due = ((performance.now() - began) / 1000) * perSecond;
      // It catches up on a pause of a tenth of a second, and not on a longer one.
      sent = Math.max(sent, Math.floor(due - perSecond / 10));
      while (sent < due && free.length > 0) free.pop()?.write(requests[sent++ % requests.length] ?? '');
    };
    this.#sockets = Array.from({ length: CONNECTIONS }, () => {
      const socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true });
      let answer = '';
      socket.on('connect', () => free.push(socket));
      socket.on('error', (error) => (this.#problem ??= error));
      socket.on('data', (data: Buffer) => {
        answer += data.toString('latin1');
        if (!isWhole(answer)) return;
        if (answer.startsWith('HTTP/1.1 200')) this.answered++;
        else this.#problem ??= new Error(`A call failed:\n${answer}`);
        answer = '';
        free.push(socket);
        sendDue();
      });
      return socket;
    });
    this.#timer = setInterval(sendDue, TICK_MS);
  }

  /** A single failed call ends the measurement. */
  static async during<T>(home: Home, names: string[], perSecond: number, work: (load: Load) => Promise<T>) {
    const url = new URL(await home.url());
    const headers = `Host: ${url.host}\r\nAuthorization: Bearer ${home.ownerToken}`;
    const requests = names.map((name) => `GET /run/${name} HTTP/1.1\r\n${headers}\r\n\r\n`);
    const load = new Load(url, requests, perSecond);
    try {
      const outcome = await work(load);
      if (load.#problem) throw load.#problem;
      return outcome;
    } finally {
      clearInterval(load.#timer);
      for (const socket of load.#sockets) socket.destroy();
    }
  }
}

function isWhole(answer: string): boolean {
  const head = answer.indexOf('\r\n\r\n');
  const length = /^content-length: (\d+)/im.exec(answer)?.[1];
  if (length === undefined) return answer.endsWith('\r\n0\r\n\r\n');
  return head >= 0 && answer.length >= head + 4 + Number(length);
}
