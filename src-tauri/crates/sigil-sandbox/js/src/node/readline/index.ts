// `node:readline`, for the lines of a stream. There is no terminal, so there is no editing or history.

import type { Readable, Writable } from 'readable-stream/lib/stream.js';

import type { AbortSignal } from '../../events/abort.ts';
import { coded, refusals, wrongType } from '../shared/errors.ts';

interface Options {
  input: Readable;
  output?: Writable;
  prompt?: string;
  signal?: AbortSignal;
}

const { EventEmitter, on } = load('node/events');

/** An iteration that has this many lines unread pauses the input. */
const MAX_UNREAD = 1024;

class Interface extends EventEmitter {
  readonly input: Readable;
  readonly output: Writable | undefined;
  readonly terminal = false;
  closed = false;
  #prompt: string;
  #partial = '';
  /** A line feed that comes next belongs to the line that has just ended. */
  #sawReturn = false;
  #answer: ((line: string) => void) | undefined;
  readonly #listeners: [string, (value: never) => void][];

  constructor(first: Readable | Options, second?: Writable) {
    super();
    const { input, output, prompt, signal }: Options =
      'input' in first ? first : { input: first, output: second };
    if (typeof (input as Partial<Readable> | undefined)?.on !== 'function')
      throw wrongType('input', 'a stream', input);
    this.input = input;
    this.output = output;
    this.#prompt = prompt ?? '> ';
    const decoder = new (load('node/stringDecoder').StringDecoder)();
    this.#listeners = Object.entries({
      data: (chunk: Uint8Array | string) => {
        this.write(decoder.write(chunk));
      },
      end: () => {
        this.write(decoder.end());
        if (this.#partial !== '') this.#give(this.#partial);
        this.close();
      },
      error: (error: unknown) => this.emit('error', error),
    });
    for (const [name, listener] of this.#listeners) input.on(name, listener);
    if (signal) load('events').follow(signal, this.close.bind(this));
    input.resume();
  }

  write(text: string): void {
    if (text === '') return;
    const lines = (this.#sawReturn && text.startsWith('\n') ? text.slice(1) : text).split(/\r\n|\n|\r/);
    this.#sawReturn = text.endsWith('\r');
    lines[0] = this.#partial + (lines[0] ?? '');
    this.#partial = lines.pop() ?? '';
    for (const line of lines) this.#give(line);
  }

  question(query: string, ...rest: unknown[]): unknown {
    if (this.closed) throw coded('ERR_USE_AFTER_CLOSE', 'readline was closed');
    this.output?.write(query);
    this.#answer = rest.at(-1) as (line: string) => void;
    return undefined;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  getPrompt(): string {
    return this.#prompt;
  }

  prompt(): void {
    this.resume().output?.write(this.#prompt);
  }

  pause(): this {
    this.input.pause();
    this.emit('pause');
    return this;
  }

  resume(): this {
    this.input.resume();
    this.emit('resume');
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.pause();
    for (const [name, listener] of this.#listeners) this.input.removeListener(name, listener);
    this.emit('close');
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<unknown> {
    const events = on(this, 'line', { close: ['close'] });
    let unread = 0;
    const count = () => ++unread === MAX_UNREAD && this.input.pause();
    const stop = () => {
      this.removeListener('line', count);
      return events.return?.();
    };
    if (this.closed) void stop();
    else this.on('line', count);
    return {
      next: async () => {
        if (unread === 0 && !this.closed) this.input.resume();
        const event = await events.next();
        unread--;
        return event.done ? event : { done: false, value: event.value[0] };
      },
      async return() {
        await stop();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  #give(line: string): void {
    const answer = this.#answer;
    this.#answer = undefined;
    if (answer) answer(line);
    else this.emit('line', line);
  }
}

class PromisingInterface extends Interface {
  override question(query: string): Promise<string> {
    return new Promise((resolve) => super.question(query, resolve));
  }
}

function moduleOf(Class: typeof Interface) {
  return {
    Interface: Class,
    createInterface: (first: object, second?: Writable) => new Class(first as Options, second),
  };
}

const NO_TERMINAL = 'There is no terminal';

const promises = { ...moduleOf(PromisingInterface), ...refusals('readline', 'Readline', NO_TERMINAL) };
const readline = {
  ...moduleOf(Interface),
  ...refusals('readline', 'clearLine clearScreenDown cursorTo emitKeypressEvents moveCursor', NO_TERMINAL),
  promises,
};

const group = { promises, readline };

export type Group = typeof group;
provide(group);
