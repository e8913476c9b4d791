import EventEmitter, { errorMonitor, on, once } from 'node:events';
import readline from 'node:readline';
import Stream, { Duplex, PassThrough, Readable, Transform, Writable } from 'node:stream';
import * as consumers from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import * as web from 'node:stream/web';
import timers from 'node:timers/promises';
import { inherits, promisify } from 'node:util';

import { all, each } from '../kit.js';

const upper = () => new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });

export default {
  async order() {
    const seen = [];
    await new Promise((done) =>
      setImmediate(() => {
        setImmediate(() => done(seen.push('immediate')));
        void Promise.resolve()
          .then(() => process.nextTick(() => seen.push('tick from a job')))
          .then(() => seen.push('job'));
        process.nextTick((word) => process.nextTick(() => seen.push(word)), 'tick');
      }),
    );
    return seen;
  },
  async timerObjects() {
    const seen = [];
    clearTimeout(+setTimeout(() => seen.push('cleared by number'), 1));
    clearImmediate(setImmediate(() => seen.push('cleared')));
    const timer = setTimeout(() => seen.push('fired') < 4 && timer.refresh(), 1);
    seen.push(timer.unref().hasRef(), timer.ref().hasRef());
    while (seen.length < 4) await timers.setTimeout(1);
    await new Promise((done) =>
      setInterval(
        function (word) {
          if (seen.push(word) === 7) done(clearInterval(this));
        },
        1,
        'interval',
      ),
    );
    return seen;
  },
  timerPromises: () =>
    all(
      () => timers.setTimeout(1, 'a'),
      () => timers.setImmediate('b'),
      () => promisify(setTimeout)(1, 'c'),
      () => timers.setTimeout(1e6, 0, { signal: AbortSignal.timeout(1) }),
      () => setTimeout('code'),
    ),
  async emitters() {
    function Old() {
      EventEmitter.call(this);
    }
    inherits(Old, EventEmitter);
    const emitter = new Old();
    const seen = [];
    emitter.on(errorMonitor, () => seen.push('monitored'));
    const [next, failed, events] = [once(emitter, 'a'), once(emitter, 'b'), on(emitter, 'a')];
    emitter.emit('a', 1, 2);
    emitter.emit('a', 3);
    emitter.emit('error', new RangeError());
    return all(
      () => next,
      () => failed,
      async () => {
        for await (const args of events) seen.push(args);
      },
      () => seen,
      () => emitter.emit('error', new TypeError()),
      () => emitter.listenerCount('a'),
      () => once(emitter, 'c', { signal: AbortSignal.abort() }),
      async () =>
        (
          await once(AbortSignal.timeout(1), 'abort').finally(
            clearTimeout.bind(
              null,
              setTimeout(() => {}, 1e6),
            ),
          )
        )[0].type,
    );
  },
  pipes: () =>
    all(
      () => pipeline(Readable.from(['a', 'b']), upper(), consumers.text),
      () =>
        pipeline(Readable.from(['a']), new Writable({ write: (chunk, _, done) => done(new RangeError()) })),
      () =>
        Readable.from([1, 2, 3])
          .filter((n) => n > 1)
          .map((n) => n * 2)
          .toArray(),
      () => [
        new PassThrough() instanceof Stream,
        new Duplex() instanceof Writable,
        new Stream() instanceof EventEmitter,
      ],
    ),
  consumes: () =>
    each(['text', 'json', 'buffer', 'arrayBuffer'], (name) =>
      consumers[name](Readable.from([Buffer.from('[1'), ']'])),
    ),
  crossesToTheWeb: () =>
    all(
      () => consumers.text(Readable.fromWeb(new Response('from').body).pipe(upper())),
      () => new Response(Readable.toWeb(Readable.from([Buffer.from('to')]))).text(),
      () => consumers.text(new Response('both').body.pipeThrough(Duplex.toWeb(upper()))),
      () => consumers.text(Readable.from(['back']).pipe(Duplex.fromWeb(new TransformStream()))),
      () => pipeline(new Response('body').body, upper(), consumers.text),
      () =>
        consumers.text(Readable.fromWeb(new ReadableStream({ pull: (it) => it.error(new RangeError()) }))),
      () =>
        pipeline(
          Readable.from(['a']),
          Writable.fromWeb(new WritableStream({ write: () => Promise.reject(new RangeError()) })),
        ),
      () => web.ReadableStream === ReadableStream && web.TextDecoderStream === TextDecoderStream,
    ),
  async lines() {
    const lines = [];
    const input = Readable.from([
      Buffer.from('a\r'),
      Buffer.from('\nb\n\n\xc3', 'latin1'),
      Buffer.from('\xa9\rc', 'latin1'),
    ]);
    await once(
      readline.createInterface({ input, crlfDelay: Infinity }).on('line', (line) => lines.push(line)),
      'close',
    );
    return [lines, await readline.promises.createInterface(Readable.from(['yes\n'])).question('?')];
  },
};
