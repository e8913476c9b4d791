// Node's modules by name, for `import`, `require` and `process.getBuiltinModule`, and `node:module` itself.

import { coded, refusals, wrongType } from '../shared/errors.ts';

const REFUSED =
  `child_process cluster dgram dns dns/promises domain http2 inspector inspector/promises net repl
  sea sqlite test test/reporters tls trace_events v8 vm wasi worker_threads`.split(/\s+/);

/** Without `node:`, these names belong to npm. */
const NEEDS_PREFIX = ['sea', 'sqlite', 'test', 'test/reporters'];

const MAKERS = new Map<string, () => unknown>([
  ...Object.entries({
    _stream_duplex: () => load('node/stream').stream.Duplex,
    _stream_readable: () => load('node/stream').stream.Readable,
    _stream_transform: () => load('node/stream').stream.Transform,
    _stream_writable: () => load('node/stream').stream.Writable,
    assert: () => load('node/assert').assert,
    'assert/strict': () => load('node/assert').strict,
    async_hooks: () => load('node/diagnostics').asyncHooks,
    buffer: () => load('node/buffer').buffer,
    console: () => load('node/util').consoleModule(),
    constants: () => load('node/os').constants,
    crypto: () => load('node/crypto').crypto,
    diagnostics_channel: () => load('node/diagnostics').channels,
    events: () => load('node/events').EventEmitter,
    fs: () => load('node/fs').fs,
    'fs/promises': () => load('node/fs').promises,
    http: () => load('node/http').http,
    https: () => load('node/http').https,
    module: () => Module,
    os: () => load('node/os').os,
    path: () => load('node/path').local,
    'path/posix': () => load('node/path').posix,
    'path/win32': () => load('node/path').win32,
    perf_hooks: () => load('node/diagnostics').perfHooks,
    process: () => load('node/process').process,
    punycode: () => load('node/url').punycode,
    querystring: () => load('node/url').querystring,
    readline: () => load('node/readline').readline,
    'readline/promises': () => load('node/readline').promises,
    stream: () => load('node/stream').stream,
    'stream/consumers': () => load('node/stream').consumers,
    'stream/promises': () => load('node/stream').stream.promises,
    'stream/web': () => load('node/stream').webModule(),
    string_decoder: () => load('node/stringDecoder'),
    sys: () => load('node/util').util,
    timers: () => load('node/timers').timers,
    'timers/promises': () => load('node/timers').timers.promises,
    tty: () => load('node/os').tty,
    url: () => load('node/url').url,
    util: () => load('node/util').util,
    'util/types': () => load('node/util').util.types,
    zlib: () => load('node/zlib').zlib,
  }),
  ...REFUSED.map((name) => [name, () => load('node/refused').make(name)] as const),
]);

const made = new Map<string, unknown>();

function withoutPrefix(name: string): string {
  return name.replace(/^node:/, '');
}

function isBuiltin(name: unknown): boolean {
  return typeof name === 'string' && MAKERS.has(withoutPrefix(name)) && !NEEDS_PREFIX.includes(name);
}

function resolve(name: unknown): string {
  if (typeof name !== 'string') throw wrongType('id', 'of type string', name);
  if (isBuiltin(name)) return name;
  throw coded(
    'MODULE_NOT_FOUND',
    `Cannot find module '${name}'. A package has to be named by a string literal in the capability's own ` +
      'source, so that it is fetched at the deploy.',
  );
}

function require(name: unknown): unknown {
  const key = withoutPrefix(resolve(name));
  if (!made.has(key)) made.set(key, MAKERS.get(key)?.());
  return made.get(key);
}

/** Packages note where a file of theirs is as they load, often for a worker that they never start. */
function locate(name: unknown): string {
  return typeof name === 'string' && name.startsWith('./') ? `/bundle/${name.slice(2)}` : resolve(name);
}

function createRequire(): typeof require {
  return Object.assign((name: unknown) => require(name), { resolve: locate, cache: {}, extensions: {} });
}

const { Module = Object, ...hooks } = refusals(
  'module',
  'Module SourceMap register syncBuiltinESMExports',
  'Modules are linked at the deploy',
);
Object.assign(Module, hooks, {
  Module,
  builtinModules: [...MAKERS.keys()].filter(isBuiltin).sort(),
  createRequire,
  findSourceMap: () => undefined,
  isBuiltin,
});

export interface Group {
  isBuiltin: typeof isBuiltin;
  require: typeof require;
}
provide({ isBuiltin, require });
