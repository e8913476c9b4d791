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

const group = { ...classes, ByteTransform, adopt, contentOf, isDisturbed, streamOf };

export type Group = typeof group;
provide(group);
