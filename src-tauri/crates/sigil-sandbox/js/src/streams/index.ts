// The Streams Standard, from web-streams-polyfill, and its ties to bodies.

import {
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  ReadableByteStreamController,
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  TransformStream,
  TransformStreamDefaultController,
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
} from 'web-streams-polyfill';

import { brand } from '../shared/webidl.ts';
import { adopt, contentOf, isDisturbed, streamOf } from './bodies.ts';
import { ByteTransform, FixedLengthStream, IdentityTransformStream } from './bytes.ts';
import { TextDecoderStream, TextEncoderStream } from './text.ts';

const classes = {
  ByteLengthQueuingStrategy,
  CountQueuingStrategy,
  FixedLengthStream,
  IdentityTransformStream,
  ReadableByteStreamController,
  ReadableStream,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  TextDecoderStream,
  TextEncoderStream,
  TransformStream,
  TransformStreamDefaultController,
  WritableStream,
  WritableStreamDefaultController,
  WritableStreamDefaultWriter,
};
brand(classes);

// Cloudflare's name for a read with a minimum, from before the standard had one.
Object.assign(ReadableStreamBYOBReader.prototype, {
  readAtLeast(this: ReadableStreamBYOBReader, min: number, view: Uint8Array<ArrayBuffer>) {
    return this.read(view, { min });
  },
});

// The polyfill's state is in plain sight, and circular. In workerd a stream is `{}` in JSON.
Object.defineProperty(ReadableStream.prototype, 'toJSON', {
  value: () => ({}),
  writable: true,
  configurable: true,
});

const group = { ...classes, ByteTransform, adopt, contentOf, isDisturbed, streamOf };

export type Group = typeof group;
provide(group);
