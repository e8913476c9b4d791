// Between Node's streams and the web's.

import Stream, { type Done, type Duplex, type Readable, type Writable } from 'readable-stream/lib/stream.js';
import type { ReadableStream, ReadableWritablePair, WritableStream } from 'web-streams-polyfill';

function settle(promise: Promise<unknown>, done: Done): void {
  // Outside the promise, or what the stream's listeners throw would become a rejection.
  const { nextTick } = load('node/process');
  promise.then(
    () => {
      nextTick(done);
    },
    (error: unknown) => {
      nextTick(done, error);
    },
  );
}

/** The options that make a Node stream of either half of a pair, or of both. */
function adapt({ readable, writable }: Partial<ReadableWritablePair<unknown, unknown>>): object {
  const reader = readable?.getReader();
  const writer = writable?.getWriter();
  return {
    read(this: Readable) {
      reader?.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error: unknown) => this.destroy(error),
      );
    },
    write(chunk: unknown, _: string, done: Done) {
      if (writer) settle(writer.write(chunk), done);
    },
    final(done: Done) {
      if (writer) settle(writer.close(), done);
    },
    destroy(error: unknown, done: Done) {
      settle(Promise.allSettled([reader?.cancel(error), writer?.abort(error)]), () => {
        done(error);
      });
    },
  };
}

export function toWebReadable(source: Readable): ReadableStream {
  let isCancelled = false;
  return new (load('streams').ReadableStream)({
    start(controller) {
      source.pause().on('data', (chunk: unknown) => {
        if (isCancelled) return;
        controller.enqueue(
          chunk instanceof Uint8Array && !source.readableObjectMode ? new Uint8Array(chunk) : chunk,
        );
        if ((controller.desiredSize ?? 0) <= 0) source.pause();
      });
      Stream.finished(source, { writable: false }, (error) => {
        if (error) controller.error(error);
        else if (!isCancelled) controller.close();
      });
    },
    pull() {
      source.resume();
    },
    cancel(reason) {
      isCancelled = true;
      source.destroy(reason);
    },
  });
}

function toWebWritable(sink: Writable | Duplex): WritableStream {
  const until = (begin: (done: Done) => void) =>
    new Promise<void>((resolve, reject) => {
      begin((error) => {
        if (error instanceof Error) reject(error);
        else if (error) reject(new Error('The stream failed.', { cause: error }));
        else resolve();
      });
    });
  return new (load('streams').WritableStream)({
    start(controller) {
      Stream.finished(sink, { readable: false }, (error) => {
        if (error) controller.error(error);
      });
    },
    write: (chunk) => until((done) => sink.write(chunk, undefined, done)),
    close: () => until((done) => sink.end(undefined, undefined, done)),
    abort: (reason) => void sink.destroy(reason),
  });
}

/** `readable-stream` has the names, and nothing behind them. */
export function installWebAdapters(): void {
  Object.assign(Stream.Readable, {
    fromWeb: (readable: ReadableStream, options?: object) =>
      new Stream.Readable({ ...options, ...adapt({ readable }) }),
    toWeb: toWebReadable,
  });
  Object.assign(Stream.Writable, {
    fromWeb: (writable: WritableStream, options?: object) =>
      new Stream.Writable({ ...options, ...adapt({ writable }) }),
    toWeb: toWebWritable,
  });
  Object.assign(Stream.Duplex, {
    fromWeb: (pair: ReadableWritablePair<unknown, unknown>, options?: object) =>
      new Stream.Duplex({ ...options, ...adapt(pair) }),
    toWeb: (duplex: Duplex) => ({ readable: toWebReadable(duplex), writable: toWebWritable(duplex) }),
  });
}
