// A D1 binding. The parent runs the statements, each list of them as one transaction.

import { ask, type OnReply } from '../shared/host.ts';
import { brand, toText } from '../shared/webidl.ts';

/** A blob is a list of its bytes. */
type Value = null | number | string | number[];

interface Statement {
  sql: string;
  params: Value[];
}

interface Table {
  columns: string[];
  rows: Value[][];
  meta: { duration: number };
}

declare const native: {
  /** Both ways it is JSON: a list of statements, and a table for each. */
  run(database: string, statements: string, onReply: OnReply<{ json: string }>): void;
};

const { rethrowHere } = load('core');

const KEY = {};

function failure(kind: string, problem: string): Error {
  return new Error(`${kind}: ${problem}`, { cause: new Error(problem) });
}

function run(database: string, statements: Statement[], kind = 'D1_ERROR'): Promise<Table[]> {
  const rethrow = rethrowHere();
  return ask<{ json: string }>((onReply) => {
    native.run(database, JSON.stringify(statements), onReply);
  }).then(
    ({ json }) => JSON.parse(json) as Table[],
    (error: unknown) => rethrow(failure(kind, (error as Error).message)),
  );
}

function toValue(value: unknown): Value {
  if (value === null || typeof value === 'number') return value;
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value === 'boolean') return Number(value);
  if (value instanceof ArrayBuffer) return Array.from(new Uint8Array(value));
  if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
  if (Array.isArray(value) && value.every((byte) => typeof byte === 'number' && byte >= 0 && byte < 256)) {
    return value as number[];
  }
  // eslint-disable-next-line @typescript-eslint/no-base-to-string -- D1 shows it in this way
  throw failure('D1_TYPE_ERROR', `Type '${typeof value}' not supported for value '${String(value)}'`);
}

function toResult({ columns, rows, meta }: Table) {
  const results = rows.map((row) => Object.fromEntries(columns.map((name, place) => [name, row[place]])));
  return { success: true, meta, results };
}

class D1PreparedStatement {
  readonly #database: string;
  readonly statement: string;
  readonly params: Value[];

  constructor(key: unknown, database: string, statement: string, params: Value[]) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    this.#database = database;
    this.statement = statement;
    this.params = params;
  }

  bind(...values: unknown[]): D1PreparedStatement {
    return new D1PreparedStatement(KEY, this.#database, this.statement, values.map(toValue));
  }

  async first(column?: string): Promise<unknown> {
    const row = toResult(await this.#run()).results[0];
    if (!row || column === undefined) return row ?? null;
    if (!Object.hasOwn(row, column)) throw failure('D1_COLUMN_NOTFOUND', `Column not found (${column})`);
    return row[column];
  }

  async all(): Promise<object> {
    return toResult(await this.#run());
  }

  run(): Promise<object> {
    return this.all();
  }

  async raw(options?: { columnNames?: boolean }): Promise<Value[][]> {
    const { columns, rows } = await this.#run();
    return options?.columnNames ? [columns, ...rows] : rows;
  }

  async #run(): Promise<Table> {
    const [table] = (await run(this.#database, [toStatement(this)])) as [Table];
    return table;
  }
}

function toStatement(prepared: unknown): Statement {
  if (prepared instanceof D1PreparedStatement) return { sql: prepared.statement, params: prepared.params };
  throw failure('D1_ERROR', 'batch() takes a list of statements that prepare() has made');
}

class D1Database {
  readonly #name: string;

  constructor(key: unknown, name: string) {
    if (key !== KEY) throw new TypeError('Illegal constructor');
    this.#name = name;
  }

  prepare(sql: unknown): D1PreparedStatement {
    return new D1PreparedStatement(KEY, this.#name, toText(sql), []);
  }

  async batch(statements: unknown[]): Promise<object[]> {
    return (await run(this.#name, statements.map(toStatement))).map(toResult);
  }

  /** D1 takes each line for a statement. Here one may also span lines, as people write them. */
  async exec(sql: unknown): Promise<object> {
    const text = toText(sql).trim();
    const lines = text.split('\n');
    const runAll = (texts: string[]) =>
      run(
        this.#name,
        texts.map((it) => ({ sql: it, params: [] })),
        'D1_EXEC_ERROR',
      );
    const tables = await runAll([text]).catch((error: unknown) => {
      // Lines that end in no semicolon are a syntax error when they are read as one text.
      if (lines.length === 1 || !(error as Error).message.includes('syntax error')) throw error;
      return runAll(lines.filter((line) => line.trim())).catch(() => Promise.reject(error as Error));
    });
    return { count: lines.length, duration: tables.reduce((sum, { meta }) => sum + meta.duration, 0) };
  }

  /** There is one copy of the data, so every read already sees every earlier write. */
  withSession(): object {
    return { prepare: this.prepare.bind(this), batch: this.batch.bind(this), getBookmark: () => null };
  }
}

brand({ D1Database, D1PreparedStatement });

const group = { open: (name: string): object => new D1Database(KEY, name) };

export type Group = typeof group;
provide(group);
