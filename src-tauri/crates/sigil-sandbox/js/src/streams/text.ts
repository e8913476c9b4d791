import { TransformStream } from 'web-streams-polyfill';

import type { TextDecoder } from '../encoding/index.ts';
import { toBytes, toText } from '../shared/webidl.ts';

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

  readonly encoding = 'utf-8';
}

export class TextDecoderStream extends TransformStream<unknown, string> {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;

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
    ({ encoding: this.encoding, fatal: this.fatal, ignoreBOM: this.ignoreBOM } = decoder);
  }
}
