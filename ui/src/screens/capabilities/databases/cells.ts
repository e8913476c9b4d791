/** SQLite's values, as the grid shows them. */

import { bytes } from '#lib/format';

export interface Cell {
  kind: 'null' | 'number' | 'text' | 'blob';
  /** Of a blob, its bytes in hexadecimal. */
  text: string;
  /** The size of a whole text or blob. */
  bytes?: number;
  /** The value goes on after `text`. */
  cut?: boolean;
}

export interface Rows {
  columns: string[];
  rows: Cell[][];
}

/** How many rows the grid draws at once. */
export const PAGE = 50;
/** How much of a blob is worth reading as digits. */
export const BLOB_BYTES = 1024;
const BRIEF_CHARACTERS = 40;

export const byteLength = (text: string) => new TextEncoder().encode(text).length;

/** From a value in a query's answer. */
export function toCell(value: unknown): Cell {
  if (typeof value === 'string') return { kind: 'text', text: value, bytes: byteLength(value) };
  if (typeof value === 'number') return { kind: 'number', text: String(value) };
  if (!Array.isArray(value)) return { kind: 'null', text: 'NULL' };
  const digits = (value as number[]).slice(0, BLOB_BYTES).map((byte) => byte.toString(16).padStart(2, '0'));
  return { kind: 'blob', text: digits.join(''), bytes: value.length, cut: value.length > BLOB_BYTES };
}

/** One short line, and whether there is more to see than that. */
export function brief(cell: Cell): { line: string; hasMore: boolean } {
  if (cell.kind === 'blob') return { line: `Blob, ${bytes(cell.bytes ?? 0)}`, hasMore: cell.text !== '' };
  // Cut by code points, so that no pair of surrogates is split.
  const line = new RegExp(`^.{0,${BRIEF_CHARACTERS}}`, 'u').exec(cell.text)?.[0] ?? '';
  const hasMore = line !== cell.text || cell.cut === true;
  return { line: hasMore ? `${line}…` : line, hasMore };
}
