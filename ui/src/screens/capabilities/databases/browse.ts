/**
 * The statements that browse a database.
 *
 * They run again after each call, and its agent's own SQL waits for them. So a page reads only the start of
 * a long value, and a count stops early. A view still costs whatever its own query does.
 */

import type { SqlAnswer } from '#api';
import { BLOB_BYTES, byteLength, PAGE, toCell, type Cell, type Rows } from './cells';

export type Ask = (sql: string) => Promise<SqlAnswer>;

export interface Table {
  name: string;
  isView: boolean;
  /** The statements that made it, its indexes and its triggers. */
  definition: string;
}

export interface TablePage extends Rows {
  offset: number;
  hasNext: boolean;
  /** Absent for a view, which may have no end, and for a table with more than `MOST_COUNTED` rows. */
  total: number | undefined;
}

const MOST_COUNTED = 100_000;
const TEXT_CHARACTERS = 4000;

const quoted = (identifier: string) => `"${identifier.replaceAll('"', '""')}"`;

export async function readTables(ask: Ask): Promise<{ tables: Table[]; truncated: boolean }> {
  const { rows, truncated } = await ask(`
    SELECT name, type, sql, (
      SELECT group_concat(sql, ';' || char(10)) FROM sqlite_master
      WHERE tbl_name = it.name AND type IN ('index', 'trigger')
    )
    FROM sqlite_master AS it
    WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'
    ORDER BY name COLLATE NOCASE`);
  const tables = (rows as [string, string, string, string | null][]).map(([name, type, own, attached]) => ({
    name,
    isView: type === 'view',
    definition: attached ? `${own};\n\n${attached};` : `${own};`,
  }));
  return { tables, truncated };
}

export async function readPage(ask: Ask, name: string, isView: boolean, offset: number): Promise<TablePage> {
  const table = quoted(name);
  const { columns } = await ask(`SELECT * FROM ${table} LIMIT 0`);
  // One more than is shown tells whether there is a next page.
  const { rows } = await ask(
    `SELECT ${columns.map(startOf).join(', ')} FROM ${table} LIMIT ${PAGE + 1} OFFSET ${offset}`,
  );
  return {
    columns,
    rows: rows.slice(0, PAGE).map((row) => row.map(fromStart)),
    offset,
    hasNext: rows.length > PAGE,
    total: isView ? undefined : await countRows(ask, table),
  };
}

async function countRows(ask: Ask, table: string): Promise<number | undefined> {
  const { rows } = await ask(`SELECT count(*) FROM (SELECT 1 FROM ${table} LIMIT ${MOST_COUNTED + 1})`);
  const total = Number(rows[0]?.[0]);
  return total > MOST_COUNTED ? undefined : total;
}

/** A text or a blob as `KIND:BYTES:START`. The size cannot have a column of its own: a result has at most 100. */
function startOf(column: string): string {
  const it = quoted(column);
  return `CASE typeof(${it})
    WHEN 'text' THEN 'text:' || length(CAST(${it} AS BLOB)) || ':' || substr(${it}, 1, ${TEXT_CHARACTERS})
    WHEN 'blob' THEN 'blob:' || length(${it}) || ':' || lower(hex(substr(${it}, 1, ${BLOB_BYTES})))
    ELSE ${it} END`;
}

function fromStart(value: unknown): Cell {
  if (typeof value !== 'string') return toCell(value);
  const [, kind, size, text = ''] = /^(text|blob):(\d+):(.*)$/s.exec(value) ?? [];
  // An integer beyond 2^53 comes as its digits.
  if (kind !== 'text' && kind !== 'blob') return { kind: 'number', text: value };
  const bytes = Number(size);
  return { kind, text, bytes, cut: (kind === 'text' ? byteLength(text) : text.length / 2) < bytes };
}
