// `process.stdout` and `process.stderr`, which write to the call's log.

import { nextTick } from './ticks.ts';

/** It has as much of a `Writable` as `pipe` needs, so that logging does not load the streams. */
export class Output extends load('node/events').EventEmitter {
  readonly writable = true;

  constructor(readonly fd: 1 | 2) {
    super();
  }

  write(chunk: unknown, ...rest: unknown[]): boolean {
    const text = typeof chunk === 'string' ? chunk : load('node/buffer').toBuffer(chunk, 'chunk').toString();
    if (text !== '') load('console').console[this.fd === 1 ? 'log' : 'error'](text.replace(/\n$/, ''));
    const done = rest.at(-1);
    if (typeof done === 'function') nextTick(done);
    return true;
  }

  end(chunk?: unknown): this {
    if (chunk !== undefined && typeof chunk !== 'function') this.write(chunk);
    nextTick(() => this.emit('finish'));
    return this;
  }
}
