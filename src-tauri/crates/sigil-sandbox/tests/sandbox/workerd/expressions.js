// Answers with a line for each expression: its value, or the name of what it threw.
// expressions.txt is workerd's answer to a GET of this module.

const attempt = async (step) => {
  try {
    return await step();
  } catch (error) {
    return `threw ${error.name}`;
  }
};
const each = (inputs, step) => Promise.all(inputs.map((input) => attempt(() => step(input))));
const post = (init) => new Request('http://a.test/', { method: 'POST', body: 'x', ...init });
const utf8 = (text) => new TextEncoder().encode(text);
const hex = (buffer) =>
  [...new Uint8Array(buffer)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
const streamOf = (...chunks) =>
  new ReadableStream({ start: (out) => (chunks.forEach((chunk) => out.enqueue(chunk)), out.close()) });
const hmac = (hash, ...rest) => crypto.subtle.importKey('raw', utf8('key'), { name: 'HMAC', hash }, ...rest);
const jwk = (fields) =>
  crypto.subtle.importKey(
    'jwk',
    { kty: 'oct', k: 'a2V5', ...fields },
    { name: 'HMAC', hash: 'SHA-256' },
    true,
    ['sign'],
  );
const after = (value, change) => (change(value), value);

const expressions = (request) => ({
  classNames: () =>
    [
      Headers,
      Request,
      Response,
      URL,
      URLSearchParams,
      ReadableStream,
      AbortSignal,
      TextDecoder,
      CryptoKey,
    ].map((type) => type.name),
  tags: () =>
    [
      new Headers(),
      request,
      new Response(),
      new URL('a:b'),
      new TextEncoder(),
      crypto,
      new TransformStream(),
    ].map((value) => Object.prototype.toString.call(value)),
  globals: () => [
    self === globalThis,
    typeof window,
    typeof process,
    typeof require,
    typeof performance.now(),
  ],
  replacedGlobal: () => {
    const kept = scheduler;
    globalThis.scheduler = 1;
    const seen = scheduler;
    globalThis.scheduler = kept;
    return seen;
  },
  localTime: () => [new Date(0).getTimezoneOffset(), new Date(2020, 6, 1).toISOString()],
  codeGeneration: () =>
    each([() => {}, async () => {}, function* () {}], (sample) => sample.constructor('1')),
  functionsAreFunctions: () => [
    (() => {}) instanceof Function,
    (() => {}).constructor === Function,
    (async () => {}).constructor.name,
  ],

  headersInit: () =>
    each(
      [null, 'a', [['a']], [['a', 1, 2]], new Map([['B', 1]]), { a: undefined }, [['a', ' \t1\n']]],
      (init) => [...new Headers(init)],
    ),
  headersUnicode: () => new Headers({ a: 'é✓' }).get('a'),
  headersBadName: () => each(['get', 'has', 'delete'], (method) => new Headers()[method]('a b')),
  headersOrder: () => {
    const h = new Headers([
      ['b', 1],
      ['a', 2],
      ['B', 3],
      ['set-cookie', 4],
      ['set-cookie', 5],
    ]);
    return [[...h], [...h.keys()], [...h.values()]];
  },
  headersGetAll: () =>
    each(['Set-Cookie', 'a'], (name) => new Headers({ 'set-cookie': 1, a: 2 }).getAll(name)),
  headersCopyIsApart: () => {
    const a = new Headers({ x: 1 });
    const b = new Headers(a);
    a.set('x', 2);
    b.append('y', 3);
    return [[...a], [...b]];
  },
  headersValueLikeAName: () => [...new Response('x', { headers: { a: 'content-type' } }).headers],
  headersImmutable: () =>
    each(
      [request, request.clone(), new Request(request), Response.redirect('http://a.test'), Response.error()],
      (owner) => owner.headers.set('a', 1),
    ),

  requestUrls: () =>
    each(['/x', 'HTTP://A.test#h', new URL('http://a.test/é')], (url) => new Request(url).url),
  requestMethods: () =>
    each(['patch', 'post', 'a b'], (method) => new Request('http://a.test', { method }).method),
  requestDefaults: () => {
    const r = new Request('http://a.test');
    return [r.method, r.redirect, r.body, r.bodyUsed, r.signal.aborted, request.redirect, request.body];
  },
  requestGetBody: () =>
    each(
      [{ method: 'GET' }, { method: 'HEAD' }, { method: 'GET', body: null }],
      (init) => new Request(post(), init).body,
    ),
  requestMovesItsBody: async () => {
    const a = post();
    const b = new Request(a);
    return [a.bodyUsed, await b.text(), await attempt(() => a.text())];
  },
  requestFromUsed: async () => {
    const a = post();
    await a.text();
    return each([undefined, { body: 'y' }], (init) => new Request(a, init).text());
  },
  requestAsInit: async () => {
    const b = new Request('http://b.test', post({ headers: { a: 1 } }));
    return [b.method, b.url, [...b.headers], await b.text()];
  },
  requestNewHeaders: () => [...new Request(post(), { headers: { a: 1 } }).headers],
  requestSignal: () =>
    each([AbortSignal.abort(), null, {}], (signal) => new Request(post({ signal })).signal.aborted),
  requestRedirect: () => each(['manual', 'nope'], (redirect) => post({ redirect }).redirect),

  responseDefaults: () => {
    const r = new Response();
    return [r.status, r.statusText, r.ok, r.type, r.url, r.redirected, r.body, [...r.headers]];
  },
  responseStatuses: () =>
    each([99, 101, 200, '404', 599.9, 600, NaN], (status) => new Response(null, { status }).status),
  responseBodiless: () => each(['x', '', null], (body) => new Response(body, { status: 204 }).body),
  responseStatusText: () =>
    each(['Fine', 'a\nb'], (statusText) => new Response('', { statusText }).statusText),
  responseError: () => [Response.error().status, Response.error().type, Response.error().ok],
  responseRedirect: () =>
    each(
      [['/x'], ['http://a.test', 200], ['http://a.test', 308]],
      (args) => Response.redirect(...args).status,
    ),
  responseJson: () => each([undefined, 1n, { a: '\ud800' }], (value) => Response.json(value).text()),
  responseJsonType: () => [...Response.json(1, { headers: { 'Content-Type': 'a/b' } }).headers],
  responseAsInit: () => {
    const r = new Response('y', new Response('x', { status: 201, statusText: 'Made', headers: { a: 1 } }));
    return [r.status, r.statusText, [...r.headers]];
  },
  responseSubclass: () => {
    class Mine extends Response {}
    return new Mine('x').text();
  },

  bodyKinds: () =>
    each(
      [
        { a: 1 },
        5,
        true,
        new DataView(utf8('abc').buffer, 1),
        utf8('abc').buffer,
        new URLSearchParams('a=b c'),
        ['a'],
        [utf8('a')],
      ],
      (body) => new Response(body).text(),
    ),
  bodyBuiltUp: async () => {
    let text = '';
    for (let i = 0; i < 5000; i++) text = `${i}é` + text + 'a'.repeat(20);
    return [(await new Response(text).bytes()).length, new URLSearchParams({ text }).toString().length];
  },
  bodyTypes: () =>
    ['', utf8(''), new URLSearchParams(), streamOf()].map((body) =>
      new Response(body).headers.get('content-type'),
    ),
  bodyIsCopied: () => {
    const bytes = utf8('a');
    const r = new Response(bytes);
    bytes[0] = 98;
    return r.text();
  },
  bodyBom: () => each(['text', 'json', 'bytes'], (method) => new Response('\ufeff1')[method]()),
  bodyMalformed: () => new Response(Uint8Array.of(97, 0xe2, 0x82, 98, 0xff)).text(),
  bodyNull: async () => {
    const r = new Response();
    return [await r.text(), r.bodyUsed, (await r.arrayBuffer()).byteLength, await attempt(() => r.json())];
  },
  bodyLocked: () => {
    const r = new Response('a');
    r.body.getReader();
    return Promise.all([r.bodyUsed, attempt(() => r.text()), attempt(() => r.clone())]);
  },
  bodyUsed: async () => {
    const r = new Response('a');
    await r.text();
    return [r.body.locked, await attempt(() => new Response(r.body))];
  },
  bodyUsedByReading: async () => {
    const r = new Response('a');
    await r.body.getReader().read();
    return r.bodyUsed;
  },
  bodyUsedByCancel: async () => {
    const r = new Response(streamOf(utf8('a')));
    await r.body.cancel();
    return r.bodyUsed;
  },
  bodyPassedOn: async () => {
    const a = new Response('a');
    const b = new Response(a.body);
    return [a.bodyUsed, await b.text(), a.bodyUsed];
  },
  bodyCloned: () =>
    each(['a', utf8('a'), streamOf(utf8('a'))], async (body) => {
      const a = new Response(body);
      const b = a.clone();
      (await a.bytes())[0] = 98;
      return b.text();
    }),
  bodyClonedAfterAsking: async () => {
    const a = new Response('a');
    void a.body;
    const b = a.clone();
    return [await a.text(), await b.text()];
  },
  bodyByob: async () => {
    const reader = new Response('abc').body.getReader({ mode: 'byob' });
    const read = async () => (await reader.read(new Uint8Array(2))).value?.length ?? 0;
    return [await read(), await read(), await read()];
  },
  bodyEmptyStream: async () => (await new Response('').body.getReader().read()).done,
  bodyOfStrings: () => new Response(streamOf('a')).text(),
  bodyOfGenerator: () =>
    new Response(
      (async function* () {
        yield utf8('a');
      })(),
    ).text(),

  urlParts: () => {
    const u = new URL('HTTPS://u:p@É.test:8443/a/../b c?d e#f g');
    return [
      u.href,
      u.origin,
      u.protocol,
      u.username,
      u.password,
      u.host,
      u.hostname,
      u.port,
      u.pathname,
      u.search,
      u.hash,
    ];
  },
  urlBases: () =>
    each(
      [
        ['../x', 'http://a.test/b/c/d'],
        ['x'],
        ['http://a.test', 'nope'],
        ['//b.test', new URL('https://a.test')],
      ],
      (args) => new URL(...args),
    ),
  urlStatics: () => [
    URL.canParse('nope'),
    URL.canParse('x', 'http://a.test'),
    URL.parse('nope'),
    URL.parse('a:b'),
  ],
  urlSetters: () =>
    each(
      Object.entries({
        protocol: 'https',
        host: 'b.test:81',
        hostname: 'b c',
        port: 'x',
        pathname: 'p q',
        search: 'a b',
        hash: '',
        username: 'é',
        href: 'nope',
      }),
      ([part, value]) => after(new URL('http://a.test:443/#h'), (u) => (u[part] = value)),
    ),
  urlAndItsParams: () => {
    const u = new URL('http://a.test/?a=1');
    const p = u.searchParams;
    p.append('b', '?');
    const first = u.href;
    u.search = 'c=3';
    const second = [...p];
    p.delete('c');
    return [first, second, u.href];
  },
  paramsInit: () =>
    each(
      ['?a=1&&b', { a: [1, 2] }, [['a', 1]], [['a']], new URLSearchParams('a=1'), '%zz=%ff+%2B', '??a'],
      (init) => [...new URLSearchParams(init)],
    ),
  paramsChanges: () =>
    String(
      after(
        new URLSearchParams('b=1&a=2&b=3&a=4&c=5&c=6'),
        (p) => (p.set('b', '*~ é\ud800'), p.delete('c', 5), p.sort()),
      ),
    ),
  paramsHas: () => [new URLSearchParams('a=1').has('a', 2), new URLSearchParams('a=1').has('a', 1)],

  encodeInto: () =>
    [0, 1, 2, 3, 6, 7, 9].map((size) => {
      const { read, written } = new TextEncoder().encodeInto('aé😀', new Uint8Array(size));
      return [read, written];
    }),
  encodeOddities: () => [undefined, null, '\udc00a'].map((text) => hex(utf8(text))),
  decodeInPieces: () => {
    const d = new TextDecoder();
    return [
      [0xef, 0xbb],
      [0xbf, 0xe2],
      [0x82, 0xac, 0xe2],
    ]
      .map((bytes) => d.decode(Uint8Array.from(bytes), { stream: true }))
      .concat(d.decode(), d.decode(utf8('a')));
  },
  decodeLong: () => new TextDecoder().decode(utf8('é'.repeat(2e5))) === 'é'.repeat(2e5),
  decodeLabels: () =>
    each([' UTF8 ', 'utf-16', 'ascii', 'replacement'], (label) => new TextDecoder(label).encoding),
  decodeNotBytes: () => new TextDecoder().decode('a'),
  encoderStream: async () =>
    hex(
      await new Response(
        streamOf('\ud83d', '\ude00', '\ud83d').pipeThrough(new TextEncoderStream()),
      ).arrayBuffer(),
    ),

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

  abortReasons: () => [
    AbortSignal.abort().reason.name,
    AbortSignal.abort().reason.code,
    AbortSignal.abort(null).reason,
    AbortSignal.abort(null).aborted,
  ],
  abortOnce: () => {
    const c = new AbortController();
    const seen = [];
    c.signal.onabort = (e) => seen.push(e.type, e.target === c.signal);
    c.abort(1);
    c.abort(2);
    return [seen, c.signal.reason];
  },
  abortAny: () => {
    const c = new AbortController();
    const any = AbortSignal.any([new AbortController().signal, c.signal]);
    const before = any.aborted;
    c.abort('why');
    return [before, any.reason];
  },
  abortConstructor: () => new AbortSignal(),
  abortedFetch: () => fetch('http://a.test', { signal: AbortSignal.abort() }),
  abortedWait: () => scheduler.wait(1e6, { signal: AbortSignal.timeout(1) }),
  listeners: () => {
    const t = new EventTarget();
    const c = new AbortController();
    const seen = [];
    const twice = () => seen.push('twice');
    t.addEventListener('a', twice);
    t.addEventListener('a', twice);
    t.addEventListener('a', { handleEvent: () => seen.push('once') }, { once: true });
    t.addEventListener('a', () => seen.push('signal'), { signal: c.signal });
    t.dispatchEvent(new Event('a'));
    c.abort();
    t.dispatchEvent(new Event('a'));
    return seen;
  },
  preventDefault: () =>
    [true, false].map((cancelable) =>
      after(new EventTarget(), (t) => t.addEventListener('a', (e) => e.preventDefault())).dispatchEvent(
        new Event('a', { cancelable }),
      ),
    ),
  fetchTargets: () => each(['/x', 'ftp://a.test/'], fetch),

  timerArguments: () => each(['code', undefined], (callback) => setTimeout(callback)),
  timerDelays: () =>
    each([-1, NaN, '1', undefined], (delay) => new Promise((done) => setTimeout(done, delay, 'fired'))),
  interval: () =>
    new Promise((done) => {
      let n = 0;
      const id = setInterval(() => {
        if (++n === 3) {
          clearInterval(id);
          setTimeout(() => done(n), 10);
        }
      }, 1);
    }),

  digests: () =>
    each(['sha-384', { name: 'SHA-1' }, {}], async (name) =>
      hex(await crypto.subtle.digest(name, utf8('a'))),
    ),
  digestOfText: () => crypto.subtle.digest('SHA-256', 'a'),
  hmacs: () =>
    each(['SHA-1', { name: 'SHA-512' }, undefined], async (hash) =>
      hex(await crypto.subtle.sign({ name: 'hmac' }, await hmac(hash, false, ['sign']), utf8('a'))),
    ),
  hmacUsages: () =>
    each([[], ['encrypt'], ['verify']], async (usages) =>
      crypto.subtle.sign('HMAC', await hmac('SHA-256', false, usages), utf8('a')),
    ),
  hmacShortSignature: async () =>
    crypto.subtle.verify('HMAC', await hmac('SHA-256', false, ['verify']), utf8('a'), utf8('a')),
  hmacEmptyKey: () =>
    crypto.subtle.importKey('raw', utf8(''), { name: 'HMAC', hash: 'SHA-256' }, true, ['sign']),
  hmacExports: () =>
    each(['jwk', 'spki'], async (format) =>
      crypto.subtle.exportKey(format, await hmac('SHA-384', true, ['verify', 'sign'])),
    ),
  hmacJwks: () =>
    each([{}, { kty: 'RSA' }, { alg: 'HS512' }, { ext: false }, { key_ops: ['verify'] }], async (fields) =>
      hex(await crypto.subtle.exportKey('raw', await jwk(fields))),
    ),
  hmacGenerated: () =>
    each(
      [
        { hash: 'sha-256' },
        { hash: 'SHA-512' },
        { hash: 'SHA-1', length: 128 },
        { hash: 'SHA-1', length: 0 },
      ],
      (rest) => crypto.subtle.generateKey({ name: 'HMAC', ...rest }, false, ['sign']),
    ),
  timingSafeEqual: () =>
    each(['ab', 'ac', 'a'], (other) => crypto.subtle.timingSafeEqual(utf8('ab'), utf8(other))),
  randomViews: () =>
    each(
      [new BigInt64Array(1), new Uint8ClampedArray(1), new DataView(new ArrayBuffer(1)), 1],
      (view) => crypto.getRandomValues(view) === view,
    ),
});

export default {
  async fetch(request) {
    let lines = '';
    for (const [name, expression] of Object.entries(expressions(request))) {
      lines += `${name}: ${JSON.stringify(await attempt(expression))}\n`;
    }
    return new Response(lines);
  },
};
