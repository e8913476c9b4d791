// The conversions and class shapes that web APIs have in common.

/** Converts as a template literal does, which unlike `String` refuses a symbol. */
export function toText(value: unknown): string {
  return typeof value === 'string' ? value : ''.concat(value as string);
}

export function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

export function isIterable(value: object): value is Iterable<unknown> {
  return Symbol.iterator in value;
}

/** An options argument, which may be absent but not a primitive. */
export function toOptions(value: unknown): Record<string, unknown> {
  if (value === undefined || value === null) return {};
  if (!isObject(value)) throw new TypeError('The options must be an object.');
  return value as Record<string, unknown>;
}

/** A view of a buffer source's bytes, or nothing if `value` is not one. */
export function viewOf(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

export function toBytes(value: unknown): Uint8Array {
  const bytes = viewOf(value);
  if (!bytes) throw new TypeError('The value is not an ArrayBuffer or a view of one.');
  return bytes;
}

/** The pairs in a sequence of pairs, or the properties of any other object. */
export function toPairs(init: object, owner: string): [unknown, unknown][] {
  if (!isIterable(init)) return Object.entries(init);
  return Array.from(init, (item) => {
    const pair = isObject(item) && isIterable(item) ? [...item] : [];
    if (pair.length !== 2) {
      throw new TypeError(
        `To initialize a ${owner} object from a sequence, each inner sequence must have exactly two elements.`,
      );
    }
    return pair as [unknown, unknown];
  });
}

/** Names each class after its key, for `Object.prototype.toString` and in spite of the bundler. */
export function brand(classes: Record<string, { prototype: object }>): void {
  for (const [value, type] of Object.entries(classes)) {
    Object.defineProperty(type, 'name', { value });
    Object.defineProperty(type.prototype, Symbol.toStringTag, { value, configurable: true });
  }
}

/** Runs `step` now, and turns what it throws into a rejection. */
export function promised<T>(step: () => T | Promise<T>): Promise<T> {
  return new Promise((resolve) => {
    resolve(step());
  });
}
