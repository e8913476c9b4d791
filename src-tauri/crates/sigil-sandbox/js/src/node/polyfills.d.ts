// The polyfills that come without types, as far as our own code uses them.

declare module 'events' {
  export type Listener = (...args: never[]) => unknown;

  export default class EventEmitter {
    static defaultMaxListeners: number;
    on(name: string | symbol, listener: Listener): this;
    once(name: string | symbol, listener: Listener): this;
    removeListener(name: string | symbol, listener: Listener): this;
    emit(name: string | symbol, ...args: unknown[]): boolean;
    listeners(name: string | symbol): Listener[];
    listenerCount(name: string | symbol): number;
    getMaxListeners(): number;
    setMaxListeners(count: number): this;
  }
}

declare module 'readable-stream/lib/stream.js' {
  import EventEmitter from 'events';

  export type Done = (error?: unknown) => void;

  class Destroyable extends EventEmitter {
    constructor(options?: object);
    destroyed: boolean;
    destroy(error?: unknown): this;
    _construct?(done: Done): void;
    _destroy(error: unknown, done: Done): void;
  }

  export class Readable extends Destroyable {
    static from(source: unknown, options?: object): Readable;
    readonly readableEnded: boolean;
    readonly readableHighWaterMark: number;
    readonly readableObjectMode: boolean;
    push(chunk: unknown): boolean;
    pause(): this;
    resume(): this;
    _read(size: number): void;
    [Symbol.asyncIterator](): AsyncIterator<unknown>;
  }

  export class Writable extends Destroyable {
    readonly writableEnded: boolean;
    write(chunk: unknown, encoding?: unknown, done?: Done): boolean;
    end(chunk?: unknown, encoding?: unknown, done?: Done): this;
    _write(chunk: never, encoding: string, done: Done): void;
    _final?(done: Done): void;
  }

  export class Duplex extends Readable {
    readonly writableEnded: boolean;
    write(chunk: unknown, encoding?: unknown, done?: Done): boolean;
    end(chunk?: unknown, encoding?: unknown, done?: Done): this;
    _write(chunk: never, encoding: string, done: Done): void;
    _final?(done: Done): void;
  }

  export class Transform extends Duplex {
    _transform(chunk: never, encoding: string, done: Done): void;
    _flush?(done: Done): void;
  }

  const Stream: {
    Readable: typeof Readable;
    Writable: typeof Writable;
    Duplex: typeof Duplex;
    Transform: typeof Transform;
    finished(stream: object, options: object, done: Done): () => void;
    promises: object;
  };
  export default Stream;
}

declare module 'string_decoder' {
  export class StringDecoder {
    constructor(encoding?: string);
    readonly encoding: string;
    write(bytes: Uint8Array): string;
    end(): string;
  }
}

declare module 'path-browserify' {
  export interface Parts {
    root: string;
    dir: string;
    base: string;
    ext: string;
    name: string;
  }

  const path: {
    basename(path: string, suffix?: string): string;
    dirname(path: string): string;
    extname(path: string): string;
    format(parts: Partial<Parts>): string;
    isAbsolute(path: string): boolean;
    join(...paths: string[]): string;
    normalize(path: string): string;
    parse(path: string): Parts;
    relative(from: string, to: string): string;
    resolve(...paths: string[]): string;
  };
  export default path;
}

declare module '@pkgjs/parseargs' {
  export function parseArgs(config?: object): object;
}

declare module 'unenv/node/punycode' {
  const punycode: { toUnicode(domain: string): string };
  export default punycode;
}

declare module 'unenv/node/querystring' {
  const querystring: object;
  export default querystring;
}

declare module 'unenv/node/url' {
  export class Url {
    parse(text: unknown, ...options: unknown[]): Url;
    resolveObject(relative: Url): Url;
    format(): string;
  }
  export function fileURLToPath(url: unknown): string;
  export function format(url: unknown, options?: unknown): string;
  export function pathToFileURL(path: string): object;
  export function urlToHttpOptions(url: unknown): Record<string, unknown>;
}

declare module 'unenv/node/internal/http/constants' {
  export const maxHeaderSize: number;
  export const METHODS: string[];
  export const STATUS_CODES: Record<number, string>;
}

declare module 'unenv/node/internal/zlib/constants' {
  export const Z_FINISH: number;
  export const Z_FULL_FLUSH: number;
  export const Z_NO_FLUSH: number;
}
