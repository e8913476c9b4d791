// ICU's resource bundles, as sigil-intl holds them. A locale's bundle has only what differs from its
// parent's, and a value may be an alias, which starts the search again at another path.

declare const native: { entry(name: string): string | undefined };

export type Resource = string | number | Resource[] | Table;
export interface Table {
  [key: string]: Resource | null | undefined;
}
type Tree = 'main' | 'coll' | 'curr' | 'lang' | 'region' | 'unit' | 'zone';

/** Stands in a bundle for a value that must not be inherited. */
const NONE = '∅∅∅';
const MAX_REMEMBERED = 200;

/** Remembers the latest results of `make`. */
export function cache<T>(): (key: string, make: () => T) => T {
  const results = new Map<string, T>();
  return (key, make) => {
    let result = results.get(key);
    if (result === undefined) {
      if (results.size >= MAX_REMEMBERED) results.clear();
      results.set(key, (result = make()));
    }
    return result;
  };
}

const entries = cache<Table>();
const ABSENT: Table = {};

function entry(name: string): Table {
  return entries(name, () => (JSON.parse(native.entry(name) ?? 'null') as Table | null) ?? ABSENT);
}

const isTable = (value: Resource | undefined): value is Table =>
  typeof value === 'object' && !Array.isArray(value);

/** Goes down from an entry, and stops at an alias, which it gives as the path that is meant. */
function descend(name: string, path: string[]): { value?: Resource; alias?: string[] } {
  let value: Resource | undefined = entry(name);
  for (const [depth, key] of path.entries()) {
    if (!isTable(value) || !Object.hasOwn(value, key)) return {};
    name += `/${key}`;
    value = value[key] ?? entry(name);
    const alias = isTable(value) && value['='];
    if (typeof alias === 'string') return { alias: [...alias.split('/').slice(2), ...path.slice(depth + 1)] };
  }
  return { value };
}

/** From the data that belongs to no locale. */
export function common(name: string, ...path: string[]): unknown {
  return descend(name, path).value;
}

/** One locale's view of one kind of data. Paths have `/` between their keys. */
export class Bundle {
  readonly #names: string[] = [];

  constructor(tree: Tree, tag: string) {
    for (let id = tag.replaceAll('-', '_'); id !== 'root';) {
      const { '%%ALIAS': alias, '%%Parent': parent } = entry(`${tree}/${id}`) as Record<
        string,
        string | undefined
      >;
      if (!alias && entry(`${tree}/${id}`) !== ABSENT) this.#names.push(`${tree}/${id}`);
      id = alias ?? parent ?? (id.includes('_') ? id.slice(0, id.lastIndexOf('_')) : 'root');
    }
    // ICU turns to its default locale for one of which it knows nothing.
    if (this.#names.length === 0) this.#names.push(`${tree}/en`);
    this.#names.push(`${tree}/root`);
  }

  /** Every value at the path, from the locale's own to the root's. */
  *layers(path: string): Generator<Resource, undefined> {
    const keys = path.split('/');
    for (const name of this.#names) {
      const { value, alias } = descend(name, keys);
      if (alias) return yield* this.layers(alias.join('/'));
      if (value !== undefined) yield value;
    }
  }

  get(path: string): Resource | undefined {
    const keys = path.split('/');
    for (const name of this.#names) {
      const { value, alias } = descend(name, keys);
      if (alias) return this.get(alias.join('/'));
      if (value !== undefined) return value;
    }
    return undefined;
  }

  text(path: string): string | undefined {
    const value = this.get(path);
    return typeof value === 'string' && value !== NONE ? value : undefined;
  }

  list(path: string): string[] {
    return (this.get(path) ?? []) as string[];
  }

  /** The table with all that it inherits, its own keys first. */
  table<T = string>(path: string): Record<string, T | undefined> {
    const merged = Object.create(null) as Record<string, unknown>;
    for (const layer of this.layers(path)) {
      for (const [key, value] of Object.entries(layer)) merged[key] ??= value ?? this.get(`${path}/${key}`);
    }
    return merged as Record<string, T | undefined>;
  }
}

const bundles = cache<Bundle>();

export function bundle(tree: Tree, tag: string): Bundle {
  return bundles(`${tree}/${tag}`, () => new Bundle(tree, tag));
}
