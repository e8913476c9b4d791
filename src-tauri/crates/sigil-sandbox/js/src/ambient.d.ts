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
  pairs: import('./pairs/index.ts').Group;
  patterns: import('./patterns/index.ts').Group;
  pipes: import('./pipes/index.ts').Group;
  regexp: import('./regexp/index.ts').Group;
  rewriter: import('./rewriter/index.ts').Group;
  scope: import('./scope/index.ts').Group;
  services: import('./services/index.ts').Group;
  sorting: import('./sorting/index.ts').Group;
  streams: import('./streams/index.ts').Group;
  timers: import('./timers/index.ts').Group;
  url: import('./url/index.ts').Group;
}

/** What the group provides, running it first if it has not run in this instance. */
declare function load<Name extends keyof Groups>(name: Name): Groups[Name];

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
