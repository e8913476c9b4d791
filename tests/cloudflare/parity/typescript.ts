// The sandbox gets this file as it is, and workerd gets what esbuild, and so wrangler, makes of it.
// It cannot import values, since it is not bundled.

/// <reference lib="es2023" />
import type { Buffer as Unused } from 'node:buffer';
import { Stats } from 'node:fs';

declare global {
  interface Array<T> {
    first?: T;
  }
}
declare const BUILD: string | undefined;
declare function absent(): void;

export interface Env {
  readonly STORE: { get<T = unknown>(key: string, type: 'json'): Promise<T | null> };
  [name: string]: unknown;
}
export type Result<T, E = Error> = { ok: true; value: T } | { ok: false; error: E };
type Getters<T> = { readonly [K in keyof T as `get${Capitalize<K & string>}`]-?: () => T[K] };
type Shape = { kind: 'circle'; radius: number } | { kind: 'square'; side: number };
type Item<T> = T extends readonly (infer U extends object)[] ? U : never;
export type { Getters, Item, Stats, Unused };

namespace Api {
  export interface User {
    id: number;
    name?: string;
    tags: string[];
  }
}

enum Level {
  Debug,
  Info,
  Error = 10,
  Fatal,
  Below = -1,
  Zero,
}
export enum Method {
  Get = 'GET',
  'X-Other' = 'OTHER',
}
const enum Flag {
  None = 0,
  Read = 1 << 0,
  Write = 1 << 1,
  Both = Read | Write,
}
enum Computed {
  Length = 'abc'.length,
  Object = Length * 2,
}

abstract class Repository<T extends { id: number }> implements Iterable<T> {
  static #made = 0;
  protected readonly items: Map<number, T> = new Map<number, T>();
  abstract readonly label: string;
  declare hidden: number;
  note?: string;
  later!: number;

  protected constructor(private readonly limit: number = 2) {
    Repository.#made++;
  }

  public static get made(): number {
    return this.#made;
  }

  protected abstract check(item: T): boolean;

  public add(item: T): this;
  public add(items: T[]): this;
  public add(given: T | T[]): this {
    for (const item of [given].flat() as T[]) {
      if (this.check(item) && this.items.size < this.limit) this.items.set(item.id, item);
    }
    return this;
  }

  public *[Symbol.iterator](): Iterator<T> {
    yield* this.items.values();
  }
}

class Users extends Repository<Api.User> {
  override readonly label = 'users' as const;

  constructor(public prefix: string) {
    super(3);
  }

  protected override check({ name }: Api.User): boolean {
    return name?.startsWith(this.prefix) ?? false;
  }
}

class HttpError extends Error {
  constructor(
    public readonly status: number,
    message: string,
    private details?: Record<string, unknown>,
  ) {
    super(message);
    this.name = 'HttpError';
  }
}

function parse(text: string): number;
function parse(text: string[]): number[];
function parse(text: string | string[]): number | number[] {
  return Array.isArray(text) ? text.map((it) => parse(it)) : Number(text);
}

function assertText(value: unknown, what = 'value'): asserts value is string {
  if (typeof value !== 'string') throw new TypeError(`${what} is no text`);
}

function area(shape: Shape): number {
  switch (shape.kind) {
    case 'circle':
      return 3 * shape.radius ** 2;
    case 'square':
      return shape.side ** 2;
    default:
      return shape satisfies never;
  }
}

const groupBy = <T, K extends PropertyKey>(
  items: readonly T[],
  keyOf: (item: T) => K,
): {
  [key in K]?: T[];
} => items.reduce((groups, item) => ((groups[keyOf(item)] ??= []).push(item), groups), {} as Record<K, T[]>);

async function* counted<const T extends readonly unknown[]>(
  ...items: T
): AsyncGenerator<[number, T[number]]> {
  yield* items.entries();
}

const USERS: Api.User[] = [
  { id: 1, name: 'Ada', tags: ['a', 'b'] },
  { id: 2, tags: ['b'] },
  { id: 3, name: 'Alan', tags: [] },
];

export default {
  enums: () => [Level, Method, Computed, Flag.Both, Level[Level.Fatal], Object.values(Method)],
  localEnum: () => {
    enum Level {
      Only = 7,
    }
    return Level;
  },
  classes: () => {
    const users = new Users('A').add(USERS);
    return [[...users], Object.keys(users), users.label, Repository.made > 0];
  },
  parameterProperties: () => Object.entries(new HttpError(404, 'gone', { id: 1 })),
  classExpression: () =>
    new (class<T> implements Pick<Api.User, 'id'> {
      id = 1;
      constructor(readonly value: T) {}
    })<string>('a'),
  overloads: () => [parse('1'), parse(['2', '3']), parse.length, assertText.length],
  narrowing: () => [area({ kind: 'square', side: 2 }), [1, null].filter((it): it is number => it !== null)],
  assertionAtTheEndOfAnArrow: () => [
    USERS.map((user) => user.name!),
    USERS.map((user) => user.id as unknown as string),
    USERS.map((user) => ({ id: user.id }) satisfies Partial<Api.User>),
    USERS.map((user) => <const>[user.id]),
    USERS.length > 1 ? (): number => 1 as number : null,
  ],
  assertedTargets: () => {
    const counts: Record<string, number | undefined> = { a: 1 };
    let total: unknown = 0;
    counts.a!++;
    (total as number) += counts['a']!;
    [(counts as any).b, counts.c!] = [3, 4];
    return [counts, total, `${(<Api.User>USERS[0]).tags![1] as string}`, USERS[5]?.tags!.length];
  },
  generics: async () => [
    groupBy<Api.User, number>(USERS, (user) => user.tags.length),
    await new Promise<void>((resolve) => resolve()),
    await Promise.all<number>([1]),
    new Map<string, Array<Set<number>>>([['a', [new Set<number>([1])]]]),
    (Array.of<string>).call(Array, 'a'),
    await (async <T>(value?: T): Promise<T | undefined> => value)<number>(1),
    USERS.at?.(0)?.tags.map?.<number>((tag) => tag.length),
  ],
  comparisons: () => [1 < 2, (3 as number) < 2, 8 >> (1 as number), (1 as number) > 0],
  destructuring: () => {
    const read = ({ id, name = 'none' }: Api.User, [first]: [string?] = [], ...rest: number[]) => [
      id,
      name,
      first,
      rest,
    ];
    return read(USERS[1]!, undefined, 1, 2);
  },
  thisParameter: () => {
    function count(this: { total: number }, more: number) {
      return this.total + more;
    }
    return [count.call({ total: 1 }, 2), count.length];
  },
  objectMembers: () => {
    const box = {
      same<T>(value: T): T {
        return value;
      },
      get size(): number {
        return 1;
      },
      type: 'type',
      as: 'as',
      declare: 'declare',
    } as const satisfies Record<string, unknown>;
    return [box.same<number>(1), box];
  },
  generators: async () => {
    const seen: Array<[number, unknown]> = [];
    for await (const entry of counted('a', 2)) seen.push(entry);
    return seen;
  },
  catching: (): Result<number, string> => {
    try {
      assertText(1, 'one');
      return { ok: true, value: 1 };
    } catch (error: unknown) {
      return { ok: false, error: (error as Error).message };
    }
  },
  declarations: () => [typeof BUILD, typeof absent],
  textThatLooksLikeTypes: () => ['a: string', `<T>${1}as const`, /<b>!: as/.source],
};
