import type { File } from '../blobs/index.ts';
import { toText } from '../shared/webidl.ts';

export type Entry = [name: string, value: string | File];

const blobs = load('blobs');

export let formFrom: (entries: Entry[]) => FormData;

export class FormData {
  #entries: Entry[] = [];

  static {
    formFrom = (entries) => {
      const form = new FormData();
      form.#entries = entries;
      return form;
    };
  }

  get(name: unknown): Entry[1] | null {
    return this.#entries.find(named(name))?.[1] ?? null;
  }

  getAll(name: unknown): Entry[1][] {
    return this.#entries.filter(named(name)).map(([, value]) => value);
  }

  has(name: unknown): boolean {
    return this.#entries.some(named(name));
  }

  append(...args: unknown[]): void {
    this.#entries.push(toEntry(args));
  }

  set(...args: unknown[]): void {
    const entry = toEntry(args);
    const first = this.#entries.findIndex(named(entry[0]));
    this.delete(entry[0]);
    this.#entries.splice(first < 0 ? Infinity : first, 0, entry);
  }

  delete(name: unknown): void {
    const matches = named(name);
    this.#entries = this.#entries.filter((entry) => !matches(entry));
  }

  forEach(callback: (value: Entry[1], name: string, form: this) => void, thisArg?: unknown): void {
    for (const [name, value] of this.entries()) callback.call(thisArg, value, name, this);
  }

  /** Sees changes that are made while it runs, as the standard has it. */
  *entries(): Generator<Entry, void> {
    for (let index = 0, entry; (entry = this.#entries[index]); index++) yield [entry[0], entry[1]];
  }

  keys(): IteratorObject<string> {
    return this.entries().map((entry) => entry[0]);
  }

  values(): IteratorObject<Entry[1]> {
    return this.entries().map((entry) => entry[1]);
  }

  [Symbol.iterator](): Generator<Entry, void> {
    return this.entries();
  }
}

export function fileFrom(bytes: Uint8Array, name: string, type: string): File {
  return blobs.fill(new blobs.File([], name), bytes, type);
}

function named(name: unknown): (entry: Entry) => boolean {
  const wanted = toText(name).toWellFormed();
  return (entry) => entry[0] === wanted;
}

/** As in workerd, a blob with no name of its own takes that of its field. */
function toEntry(args: unknown[]): Entry {
  if (args.length < 2) throw new TypeError('A field of a form needs a name and a value.');
  const [field, value, filename] = args;
  const name = toText(field).toWellFormed();
  const bytes = blobs.bytesOf(value);
  if (!bytes) return [name, toText(value).toWellFormed()];
  if (value instanceof blobs.File && filename === undefined) return [name, value];
  return [name, fileFrom(bytes, filename === undefined ? name : toText(filename), (value as File).type)];
}
