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
  const value: unknown = JSON.parse(text);
  return JSON.stringify(value) === text.trim() ? json(value) : text;
}
