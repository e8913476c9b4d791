// What a group can name without importing it.
//
// Each folder with an index.ts is a group: one bundle, run the first time that it is needed. Beside
// `load` and `provide` it is given `native`, its own functions from src/child/engine/native/, which
// each file declares as far as it uses them. None of the three is reachable from a script.

interface Groups {
  blobs: import('./blobs/index.ts').Group;
  clone: import('./clone/index.ts').Group;
  compression: import('./compression/index.ts').Group;
  console: import('./console/index.ts').Group;
  core: import('./core/index.ts').Group;
  crypto: import('./crypto/index.ts').Group;
  d1: import('./d1/index.ts').Group;
  date: import('./date/index.ts').Group;
  dateText: import('./dateText/index.ts').Group;
  deps: import('./deps/index.ts').Group;
  encoding: import('./encoding/index.ts').Group;
  events: import('./events/index.ts').Group;
  fetch: import('./fetch/index.ts').Group;
  forms: import('./forms/index.ts').Group;
  intl: import('./intl/index.ts').Group;
  keys: import('./keys/index.ts').Group;
  kv: import('./kv/index.ts').Group;
  math: import('./math/index.ts').Group;
  messages: import('./messages/index.ts').Group;
  'node/assert': import('./node/assert/index.ts').Group;
  'node/buffer': import('./node/buffer/index.ts').Group;
  'node/crypto': import('./node/crypto/index.ts').Group;
  'node/diagnostics': import('./node/diagnostics/index.ts').Group;
  'node/events': import('./node/events/index.ts').Group;
  'node/fileStreams': import('./node/fileStreams/index.ts').Group;
  'node/fs': import('./node/fs/index.ts').Group;
  'node/http': import('./node/http/index.ts').Group;
  'node/inspect': import('./node/inspect/index.ts').Group;
  'node/modules': import('./node/modules/index.ts').Group;
  'node/os': import('./node/os/index.ts').Group;
  'node/packages': import('./node/packages/index.ts').Group;
  'node/path': import('./node/path/index.ts').Group;
  'node/process': import('./node/process/index.ts').Group;
  'node/readline': import('./node/readline/index.ts').Group;
  'node/refused': import('./node/refused/index.ts').Group;
  'node/stream': import('./node/stream/index.ts').Group;
  'node/stringDecoder': import('./node/stringDecoder/index.ts').Group;
  'node/timers': import('./node/timers/index.ts').Group;
  'node/url': import('./node/url/index.ts').Group;
  'node/util': import('./node/util/index.ts').Group;
  'node/zlib': import('./node/zlib/index.ts').Group;
  notify: import('./notify/index.ts').Group;
  pairs: import('./pairs/index.ts').Group;
  patterns: import('./patterns/index.ts').Group;
  pipes: import('./pipes/index.ts').Group;
  regexp: import('./regexp/index.ts').Group;
  rewriter: import('./rewriter/index.ts').Group;
  scheduled: import('./scheduled/index.ts').Group;
  scope: import('./scope/index.ts').Group;
  services: import('./services/index.ts').Group;
  sorting: import('./sorting/index.ts').Group;
  tools: import('./tools/index.ts').Group;
  streams: import('./streams/index.ts').Group;
  timers: import('./timers/index.ts').Group;
  url: import('./url/index.ts').Group;
}

/**
 * What the group provides, running it first if it has not run in this instance. Inferring from the
 * result would take the type of every group, the caller's own included.
 */
declare function load<Name extends keyof Groups>(name: Name): NoInfer<Groups[Name]>;

declare function provide(group: object): void;

// The engine has these built in.

declare class DOMException extends Error {
  constructor(message?: string, name?: string);
}

declare const performance: { now(): number };

declare function queueMicrotask(callback: () => void): void;

interface ErrorConstructor {
  stackTraceLimit: number;
  prepareStackTrace?: unknown;
  captureStackTrace: (error: Error, above?: unknown) => void;
}
