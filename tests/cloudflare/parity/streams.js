import { bytesOf, each, streamOf, utf8 } from './kit/index.js';

export default {
  writableStream: async () => {
    const seen = [];
    await streamOf(1, 2).pipeTo(
      new WritableStream({ write: (n) => seen.push(n), close: () => seen.push('closed') }),
    );
    return seen;
  },
  identityTransform: () => {
    const { readable, writable } = new TransformStream();
    const w = writable.getWriter();
    w.write(utf8('a'));
    w.close();
    return new Response(readable).text();
  },
  abortedPipe: () => new ReadableStream().pipeTo(new WritableStream(), { signal: AbortSignal.abort() }),
  identityOfBytes: () =>
    each([utf8('ab'), utf8('ab').buffer, 'é', 5], async (chunk) => [
      await bytesOf(streamOf(chunk).pipeThrough(new IdentityTransformStream())),
    ]),
  identityToOwnBuffer: async () => {
    const { readable, writable } = new IdentityTransformStream();
    streamOf(utf8('ab'), utf8('cd')).pipeTo(writable);
    return (await readable.getReader({ mode: 'byob' }).readAtLeast(3, new Uint8Array(4))).value;
  },
  identityWaitsForItsReader: async () => {
    const { readable, writable } = new IdentityTransformStream();
    const [chunk, seen] = [utf8('a'), []];
    const written = writable
      .getWriter()
      .write(chunk)
      .then(() => seen.push('written'));
    await scheduler.wait(5);
    seen.push('reading');
    await Promise.all([readable.getReader().read(), written]);
    return [seen, chunk];
  },
  identityCancelled: async () => {
    const { readable, writable } = new IdentityTransformStream();
    await readable.cancel(new RangeError('why'));
    return writable
      .getWriter()
      .write(utf8('a'))
      .then(
        () => 'written',
        () => 'refused',
      );
  },
  fixedLength: () =>
    each([2, 1, 3, -1], (length) =>
      bytesOf(streamOf(utf8('a'), utf8('b')).pipeThrough(new FixedLengthStream(length))),
    ),
  fromAnIterable: () => Array.fromAsync(ReadableStream.from([1, Promise.resolve(2)])),
  transformer: () => {
    const doubler = new TransformStream({
      start: (out) => out.enqueue(0),
      transform: (n, out) => out.enqueue(n * 2),
      flush: (out) => out.enqueue('end'),
    });
    return Array.fromAsync(streamOf(1, 2).pipeThrough(doubler));
  },
  transformerFails: () =>
    Array.fromAsync(streamOf('').pipeThrough(new TransformStream({ transform: JSON.parse }))),
  writtenBeforeRead: () =>
    each([undefined, {}], (transformer) =>
      Promise.race([
        new TransformStream(transformer).writable
          .getWriter()
          .write(utf8('a'))
          .then(() => 'written'),
        scheduler.wait(20),
      ]),
    ),
  teed: () =>
    Promise.all(
      streamOf(1, 2)
        .tee()
        .map((branch) => Array.fromAsync(branch)),
    ),
  leftEarly: async () => {
    const seen = [];
    for await (const chunk of new ReadableStream({
      pull: (out) => out.enqueue(1),
      cancel: () => seen.push('cancelled'),
    }))
      if (seen.push(chunk) > 1) break;
    return seen;
  },
  asJson: () => ({ body: new Response('a').body }),
};
