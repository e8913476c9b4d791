/** Nested settings as `[dotted key, value]` pairs, in their own order. */
export function flatten(value: unknown, key = ''): [string, string][] {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
    return Object.entries(value).flatMap(([name, inner]) => flatten(inner, key ? `${key}.${name}` : name));
  }
  return [[key, Array.isArray(value) ? value.map(written).join(', ') : written(value)]];
}

function written(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
