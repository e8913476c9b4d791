// `data:` URLs, which `fetch` answers by itself.

import type { Response } from '../core/response.ts';
import { formatMediaType, parseMediaType } from '../shared/media-type.ts';

declare function atob(text: string): string;

const DATA_URL = /^data: *([^,#]*?)(; *base64)? *,([^#]*)/i;

/** `url` is in its standard form, and so is all ASCII. */
export function respondWithData(url: string): Response {
  const match = DATA_URL.exec(url);
  if (!match) throw new TypeError('Invalid data URL.');
  const [, named = '', isBase64, escaped = ''] = match;
  const text = escaped.replace(/%([0-9a-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  const bytes = Uint8Array.from(isBase64 ? fromBase64(text) : text, (character) => character.charCodeAt(0));
  const type = parseMediaType(named.startsWith(';') ? `text/plain${named}` : named);
  const headers = { 'content-type': type ? formatMediaType(type) : 'text/plain;charset=US-ASCII' };
  return new (load('core').Response)(bytes, { headers, statusText: 'OK' });
}

function fromBase64(text: string): string {
  try {
    return atob(text);
  } catch {
    throw new TypeError('Invalid data URL.');
  }
}
