// A KV binding, with the methods of Workers KV. The parent stores the values and applies the quota.

import { ask, type OnReply } from '../shared/host.ts';
import { isWhole, type Whole } from '../shared/source.ts';
import { brand, isObject, toOptions, toText, viewOf } from '../shared/webidl.ts';

/** Metadata is JSON text on this side. */
interface Stored {
  value: Uint8Array<ArrayBuffer>;
  metadata: string | undefined;
}

interface Page {
  keys: { name: string; expiration: number | undefined; metadata: string | undefined }[];
  cursor: string | undefined;
}

interface PutOptions {
  metadata: string | undefined;
  expiration: number | undefined;
  expirationTtl: number | undefined;
}

declare const native: {
  get(store: string, key: string, onReply: OnReply<Stored | undefined>): void;
  put(store: string, key: string, value: Whole, options: PutOptions, onReply: OnReply<undefined>): void;
  delete(store: string, key: string, onReply: OnReply<undefined>): void;
  list(
    store: string,
    prefix: string,
    limit: number | undefined,
    cursor: string | undefined,
    onReply: OnReply<Page>,
  ): void;
  /** The next so many reads count as one subrequest. */
  countAsOne(reads: number): void;
  decode(bytes: Uint8Array): string;
};

interface Entry {
  value: unknown;
  metadata: unknown;
}

const { rethrowHere } = load('core');

const MAX_BULK_KEYS = 100;
const KEY = {};

/** Unlike a body, a value keeps its byte order mark. */
function decode(bytes: Uint8Array): string {
  const isMarked = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return (isMarked ? '\ufeff' : '') + native.decode(bytes);
}

const READERS: Record<string, ((bytes: Uint8Array<ArrayBuffer>) => unknown) | undefined> = {
  text: decode,
  json: (bytes) => JSON.parse(decode(bytes)) as unknown,
  arrayBuffer: (bytes) => bytes.buffer,
  stream: (bytes) => load('streams').streamOf(bytes),
};

class KvNamespace {
  readonly #store: string;

  constructor(key: unknown, store: string) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    this.#store = store;
  }

  async get(key: unknown, options?: unknown): Promise<unknown> {
    if (Array.isArray(key)) return this.#readMany(key, toType(options), (entry) => entry?.value ?? null);
    return (await this.#read(key, toType(options)))?.value ?? null;
  }

  async getWithMetadata(key: unknown, options?: unknown): Promise<unknown> {
    if (Array.isArray(key)) return this.#readMany(key, toType(options), (entry) => entry ?? null);
    return { value: null, metadata: null, ...(await this.#read(key, toType(options))), cacheStatus: null };
  }

  async put(key: unknown, value: unknown, options?: unknown): Promise<void> {
    const name = toKey(key);
    const { metadata, expiration, expirationTtl } = toOptions(options);
    const settings = {
      metadata: metadata === undefined || metadata === null ? undefined : JSON.stringify(metadata),
      expiration: toInteger(expiration),
      expirationTtl: toInteger(expirationTtl),
    };
    const rethrow = rethrowHere();
    const content = isObject(value)
      ? (viewOf(value) ?? (await readStream(value).catch(rethrow)))
      : toText(value);
    await ask((onReply) => {
      native.put(this.#store, name, content, settings, onReply);
    }).catch(rethrow);
  }

  async delete(key: unknown): Promise<void> {
    await ask((onReply) => {
      native.delete(this.#store, toKey(key), onReply);
    }).catch(rethrowHere());
  }

  async list(options?: unknown): Promise<object> {
    const { prefix, limit, cursor } = toOptions(options);
    const page = await ask<Page>((onReply) => {
      native.list(
        this.#store,
        toText(prefix ?? ''),
        toInteger(limit),
        cursor ? toText(cursor) : undefined,
        onReply,
      );
    }).catch(rethrowHere());
    const keys = page.keys.map(({ name, expiration, metadata }) => ({
      name,
      ...(expiration !== undefined && { expiration }),
      ...(metadata !== undefined && { metadata: JSON.parse(metadata) as unknown }),
    }));
    const rest =
      page.cursor === undefined ? { list_complete: true } : { list_complete: false, cursor: page.cursor };
    return { keys, ...rest, cacheStatus: null };
  }

  #read(key: unknown, type: string): Promise<Entry | undefined> {
    const toEntry = (stored: Stored | undefined): Entry | undefined =>
      stored && { value: READERS[type]?.(stored.value), metadata: JSON.parse(stored.metadata ?? 'null') };
    return ask<Stored | undefined>((onReply) => {
      native.get(this.#store, toKey(key), onReply);
    })
      .then(toEntry)
      .catch(rethrowHere());
  }

  async #readMany(
    keys: unknown[],
    type: string,
    pick: (entry: Entry | undefined) => unknown,
  ): Promise<Map<string, unknown>> {
    if (type !== 'text' && type !== 'json')
      throw new TypeError('Several keys can be read only as "text" or "json".');
    if (keys.length === 0 || keys.length > MAX_BULK_KEYS) {
      throw new RangeError(`Between 1 and ${MAX_BULK_KEYS} keys can be read at once.`);
    }
    const read = async (key: string) => [key, pick(await this.#read(key, type))] as const;
    const names = keys.map(toKey);
    native.countAsOne(names.length);
    return new Map(await Promise.all(names.map(read)));
  }
}

function toKey(value: unknown): string {
  const key = toText(value);
  if (key === '') throw new TypeError('Key name cannot be empty.');
  if (key === '.' || key === '..') throw new TypeError(`"${key}" is not allowed as a key name.`);
  return key;
}

function toType(options: unknown): string {
  const type = toText((typeof options === 'string' ? options : toOptions(options).type) ?? 'text');
  if (Object.hasOwn(READERS, type)) return type;
  throw new TypeError(
    'Unknown response type. Possible types are "text", "arrayBuffer", "json", and "stream".',
  );
}

/** As in workerd, `null` and what is no number are 0. An expiration in milliseconds is too large. */
function toInteger(value: unknown): number | undefined {
  if (value === undefined) return undefined;
  const integer = Math.trunc(Number(value)) || 0;
  if (integer === (integer | 0)) return integer;
  throw new TypeError(`${integer} is out of range for a KV option. Times are in seconds.`);
}

async function readStream(value: object): Promise<Whole> {
  const streams = load('streams');
  if (!(value instanceof streams.ReadableStream)) {
    throw new TypeError(
      'KV put() accepts only strings, ArrayBuffers, ArrayBufferViews, and ReadableStreams as values.',
    );
  }
  const content = streams.contentOf(streams.adopt(value));
  return isWhole(content) ? content : load('pipes').collect(content, true);
}

brand({ KvNamespace });

const group = { open: (store: string): object => new KvNamespace(KEY, store) };

export type Group = typeof group;
provide(group);
