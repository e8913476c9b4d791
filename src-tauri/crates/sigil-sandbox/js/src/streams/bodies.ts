// Between bodies and the streams that scripts see.

import { ReadableStream } from 'web-streams-polyfill';

import type { Source, Whole } from '../shared/source.ts';

/** What our own streams would read from. One that is passed on unread is bypassed altogether. */
const origins = new WeakMap<ReadableStream, Whole | Source>();
const taken = new WeakSet<ReadableStream>();

/** The lengths that streams have promised, which a response then announces. */
export const promisedLengths = new WeakMap<ReadableStream, number>();

export function isDisturbed(stream: ReadableStream): boolean {
  // The standard keeps this flag from scripts, so the polyfill has no public way to ask.
  return taken.has(stream) || (stream as unknown as { _disturbed: boolean })._disturbed;
}

/** The stream to use as a body, for a stream or any other iterable. */
export function adopt(init: object): ReadableStream {
  if (!(init instanceof ReadableStream)) return ReadableStream.from(init as AsyncIterable<unknown>);
  if (isDisturbed(init)) {
    throw new TypeError(
      'This ReadableStream is disturbed (has already been read from), and cannot be used as a body.',
    );
  }
  return init;
}

export function streamOf(content: Whole | Source): ReadableStream {
  let source: Source | undefined;
  // A byte stream takes its chunks' buffers away, and a clone of the body may hold the same one.
  const open = () =>
    (source ??= load('pipes').sourceOf(content instanceof Uint8Array ? content.slice() : content));
  const rethrow = load('core').rethrowHere();
  const stream = new ReadableStream({
    type: 'bytes',
    async pull(controller) {
      let chunk;
      do chunk = (await open().read().catch(rethrow)) as Uint8Array<ArrayBuffer> | null;
      while (chunk?.length === 0);
      if (chunk) {
        controller.enqueue(chunk);
      } else {
        controller.close();
        controller.byobRequest?.respond(0);
      }
    },
    cancel(reason) {
      open().cancel(reason);
    },
  });
  origins.set(stream, content);
  return stream;
}

/** Locks the stream for good, and gives what it holds. */
export function contentOf(stream: ReadableStream<unknown>): Whole | Source {
  if (stream.locked) throw new TypeError('This ReadableStream is currently locked to a reader.');
  const reader = stream.getReader();
  taken.add(stream);
  return (
    origins.get(stream) ?? {
      length: promisedLengths.get(stream),
      async read() {
        const { done, value } = await reader.read();
        return done ? null : (value ?? undefined);
      },
      cancel(reason) {
        // It rejects only for a stream that has failed, whose reader has already been told.
        reader.cancel(reason).catch(() => undefined);
      },
    }
  );
}
