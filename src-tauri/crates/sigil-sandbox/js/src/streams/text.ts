import { TransformStream } from 'web-streams-polyfill';

import type { TextDecoder } from '../encoding/index.ts';
import { toBytes, toText } from '../shared/webidl.ts';

const UTF_8 = 'utf-8';
const ENDS_IN_HALF_A_PAIR = /[\uD800-\uDBFF]$/;

export class TextEncoderStream extends TransformStream<unknown, Uint8Array> {
  constructor() {
    const encoder = new (load('encoding').TextEncoder)();
    let held = '';
    super({
      transform(chunk, controller) {
        const text = held + toText(chunk);
        held = ENDS_IN_HALF_A_PAIR.test(text.slice(-1)) ? text.slice(-1) : '';
        if (text.length > held.length)
          controller.enqueue(encoder.encode(text.slice(0, text.length - held.length)));
      },
      flush(controller) {
        if (held) controller.enqueue(encoder.encode(held));
      },
    });
  }

  get encoding(): string {
    return UTF_8;
  }
}

export class TextDecoderStream extends TransformStream<unknown, string> {
  readonly #decoder: TextDecoder;

  constructor(label?: unknown, options?: unknown) {
    const decoder: TextDecoder = new (load('encoding').TextDecoder)(label, options);
    super({
      transform(chunk, controller) {
        const text = decoder.decode(toBytes(chunk), { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      },
    });
    this.#decoder = decoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }
}
