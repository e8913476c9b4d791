/** JSON as somebody wrote it. A double holds 15 digits, so `JSON.parse` alone would change a long id. */

// Older WebKit has neither a reviver's `source` nor `JSON.rawJSON`.
import 'core-js/actual/json/raw-json.js';
import 'core-js/actual/json/is-raw-json.js';

/** A number with the digits that it came with, which `JSON.stringify` writes again. */
interface Written {
  readonly rawJSON: string;
}

const exact = JSON as JSON & {
  rawJSON: (text: string) => Written;
  isRawJSON: (value: unknown) => value is Written;
};

export const isWrittenNumber = (value: unknown): value is Written => exact.isRawJSON(value);

/** As `JSON.parse`, but a number that would be written back another way stays as it was written. */
export function parseJson(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, { source }: { source?: string } = {}) =>
    typeof value === 'number' && source && source !== String(value) ? exact.rawJSON(source) : value,
  );
}

/** Where a deploy request, or an answer about one, carries its author's own JSON. */
const AUTHORED = ['schema', 'examples', 'input', 'answer'];

/** For a typed document, whose own numbers have to be plain ones. Those of its author's JSON stay as written. */
export function parseDocument(text: string): unknown {
  const plain = (value: unknown): unknown => {
    if (isWrittenNumber(value)) return Number(value.rawJSON);
    if (Array.isArray(value)) return value.map(plain);
    if (typeof value !== 'object' || value === null) return value;
    const members = Object.entries<unknown>({ ...value });
    return Object.fromEntries(
      members.map(([key, inner]) => [key, AUTHORED.includes(key) ? inner : plain(inner)]),
    );
  };
  return plain(parseJson(text));
}

export function json(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Lays out compact JSON for reading. Anything else, and JSON that parsing would alter, is left as it came. */
export function indent(text: string): string {
  if (!isJson(text)) return text;
  const value = parseJson(text);
  return JSON.stringify(value) === text.trim() ? json(value) : text;
}
