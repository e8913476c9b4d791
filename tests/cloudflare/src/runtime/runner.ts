// Runs uploads. Most share one workerd process, each in an isolate of its own. One that binds
// anything but text gets a process, so that its bindings are workerd's own and not imitations.

import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';

import type { Upload } from '../api/upload.ts';
import { header } from '../http.ts';
import { isLoadable } from './config.ts';
import { Workerd } from './workerd.ts';

export const CPU_LIMIT = 'Worker exceeded CPU time limit.';
/** workerd never drops a loaded isolate, so the shared process is replaced after this many. */
const ISOLATES_PER_PROCESS = 250;

export class Runner {
  readonly #start: (upload?: Upload) => Workerd;
  #shared: { workerd: Workerd; isolates: Set<string> } | undefined;
  readonly #dedicated = new Map<Upload, Workerd>();
  /** Those that are being sent a request, for the shared process to ask about. */
  readonly #wanted: Upload[] = [];

  constructor(doubleAddress: string, cpuLimitMs: () => number) {
    this.#start = (upload) => new Workerd(doubleAddress, upload, cpuLimitMs);
  }

  /** Runs the top-level code. */
  async check(upload: Upload): Promise<{ exception?: string; hasHandler?: boolean }> {
    const answer = await this.#send(upload, { 'x-double-task': 'check', 'x-double-url': 'http://check/' });
    if (typeof answer === 'string') return { exception: answer.replace(/^Failed to start Worker:\s*/, '') };
    return { hasHandler: answer.resume().statusCode === 200 };
  }

  /** Gives the script's answer, or the message of its exception. */
  run(upload: Upload, url: string, request: IncomingMessage): Promise<IncomingMessage | string> {
    return this.#send(upload, { 'x-double-task': 'run', 'x-double-url': url }, request);
  }

  /** Gives the outcome, as in `ok` or `exception`. */
  async trigger(upload: Upload, cron: string, time: number): Promise<string> {
    const url = `http://trigger/?${new URLSearchParams({ cron, time: String(time) }).toString()}`;
    const answer = await this.#send(upload, { 'x-double-task': 'trigger', 'x-double-url': url });
    return typeof answer === 'string' ? answer : text(answer);
  }

  wanted(id: string): Upload | undefined {
    return this.#wanted.find((upload) => upload.id === id);
  }

  /** Ends the processes of uploads that have been replaced or deleted. */
  keepOnly(current: Upload[]): void {
    for (const [upload, workerd] of this.#dedicated) {
      if (current.includes(upload) || this.#wanted.includes(upload)) continue;
      this.#dedicated.delete(upload);
      workerd.retire();
    }
  }

  async #send(
    upload: Upload,
    headers: OutgoingHttpHeaders,
    request?: IncomingMessage,
  ): Promise<IncomingMessage | string> {
    const workerd = this.#processFor(upload);
    this.#wanted.push(upload);
    try {
      const answer = await workerd.send({ ...headers, 'x-double-upload': upload.id }, request);
      if (!('x-double-exception' in answer.headers)) return answer;
      return decodeURIComponent(header(answer.resume(), 'x-double-exception'));
    } catch (error) {
      return workerd.wasStuck ? CPU_LIMIT : (error as Error).message;
    } finally {
      this.#wanted.splice(this.#wanted.indexOf(upload), 1);
    }
  }

  #processFor(upload: Upload): Workerd {
    if (!isLoadable(upload)) {
      const known = this.#dedicated.get(upload);
      const workerd = known?.isAlive ? known : this.#start(upload);
      this.#dedicated.set(upload, workerd);
      return workerd;
    }
    if (!this.#shared?.workerd.isAlive || this.#shared.isolates.size >= ISOLATES_PER_PROCESS) {
      this.#shared?.workerd.retire();
      this.#shared = { workerd: this.#start(), isolates: new Set() };
    }
    this.#shared.isolates.add(upload.id);
    return this.#shared.workerd;
  }
}
