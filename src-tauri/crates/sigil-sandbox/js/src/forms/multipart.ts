// multipart/form-data, in workerd's dialect: line breaks in values are left alone, and a bare line
// feed may end a line.

import { concatenate } from '../shared/bytes.ts';
import { type Entry, fileFrom } from './form-data.ts';

declare const native: {
  encode(text: string): Uint8Array;
  find(bytes: Uint8Array, wanted: string, from: number): number | undefined;
};

const { bytesOf, textOf } = load('blobs');

const [LF, CR, HYPHEN] = [0x0a, 0x0d, 0x2d];
const ESCAPES: Record<string, string> = { '"': '%22', '\n': '%0A', '\r': '%0D', '\\': '\\\\' };
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*))/g;

export function writeMultipart(entries: Entry[], boundary: string): Uint8Array {
  const pieces = entries.flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (typeof value === 'string') return [`${head}\r\n\r\n${value}\r\n`];
    const type = value.type || 'application/octet-stream';
    return [
      `${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`,
      bytesOf(value) ?? '',
      '\r\n',
    ];
  });
  pieces.push(`--${boundary}--`);
  return concatenate(pieces.map((piece) => (typeof piece === 'string' ? native.encode(piece) : piece)));
}

function quote(name: string): string {
  if (name.endsWith('\\')) throw new TypeError("The name of a field or a file can't end with a backslash.");
  return `"${name.replace(/["\n\r\\]/g, (character) => ESCAPES[character] ?? character)}"`;
}

export function readMultipart(bytes: Uint8Array, boundary: string): Entry[] {
  const find = (wanted: string, from: number) =>
    native.find(bytes, wanted, from) ?? malformed('it breaks off');
  const lessReturn = (end: number) => (bytes[end - 1] === CR ? end - 1 : end);
  const width = native.encode(`--${boundary}`).length;
  const entries: Entry[] = [];

  let at = (native.find(bytes, `--${boundary}`, 0) ?? malformed('its boundary is not in it')) + width;
  while (bytes[at] !== HYPHEN || bytes[at + 1] !== HYPHEN) {
    if (bytes[at] === CR) at++;
    if (bytes[at++] !== LF) malformed('a boundary is followed by neither a part nor the end');

    const headers = new Map<string, string>();
    for (;;) {
      const end = find('\n', at);
      const line = textOf(bytes.subarray(at, lessReturn(end)));
      at = end + 1;
      if (line === '') break;
      const colon = line.indexOf(':');
      headers.set(line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim());
    }

    const end = find(`\n--${boundary}`, at - 1);
    entries.push(toEntry(headers, bytes.subarray(at, lessReturn(end))));
    at = end + 1 + width;
  }
  return entries;
}

function toEntry(headers: Map<string, string>, content: Uint8Array): Entry {
  const disposition = headers.get('content-disposition') ?? '';
  if (!/^form-data\s*;/i.test(disposition)) malformed('a part has no "Content-Disposition: form-data"');
  const parameters = new Map<string | undefined, string | undefined>();
  for (const [, name, quoted, bare] of disposition.matchAll(PARAMETER)) {
    parameters.set(name?.toLowerCase(), quoted?.replace(/\\(.)/g, '$1') ?? bare);
  }
  const [name, filename] = [parameters.get('name'), parameters.get('filename')];
  if (!name) malformed('a part has no name');
  return [name, filename ? fileFrom(content, filename, headers.get('content-type') ?? '') : textOf(content)];
}

function malformed(why: string): never {
  throw new TypeError(`The body is not valid multipart/form-data: ${why}.`);
}
