/** Tags in one field, with commas between them. One that would not survive that is written as a JSON string. */

import { isJson } from '#lib/json';

export function tagsText(tags: string[]): string {
  return tags.map((tag) => (/^[\s"]|[,\r\n]|\s$/.test(tag) ? JSON.stringify(tag) : tag)).join(', ');
}

export function tagsIn(text: string): string[] {
  const items = text.match(/\s*"(?:[^"\\]|\\.)*"\s*(?=,|$)|[^,]+/g) ?? [];
  return items
    .map((item) => item.trim())
    .filter(Boolean)
    .map((item) => (item.startsWith('"') && isJson(item) ? (JSON.parse(item) as string) : item));
}
