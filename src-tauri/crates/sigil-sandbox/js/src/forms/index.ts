// `FormData`, and the two encodings in which it is a body.

import type { Body } from '../core/body.ts';
import { parseMediaType } from '../shared/media-type.ts';
import { brand } from '../shared/webidl.ts';
import { type Entry, FormData, formFrom } from './form-data.ts';
import { readMultipart, writeMultipart } from './multipart.ts';

async function formOf(body: Body): Promise<FormData> {
  const type = parseMediaType(body.headers.get('content-type'));
  if (type?.essence === 'multipart/form-data') {
    const boundary = type.parameters.get('boundary');
    if (!boundary) throw new TypeError('The Content-Type of this multipart body names no boundary.');
    return formFrom(readMultipart(await body.bytes(), boundary));
  }
  if (type?.essence !== 'application/x-www-form-urlencoded') {
    throw new TypeError(
      'formData() needs a Content-Type of multipart/form-data or application/x-www-form-urlencoded.',
    );
  }
  const charset = type.parameters.get('charset') ?? 'utf-8';
  if (!/^(utf-?8|unicode-1-1-utf-8)$/i.test(charset))
    throw new TypeError(`A form must be in UTF-8, not ${charset}.`);
  // The ampersand keeps a question mark at the start from being dropped.
  return formFrom([...new (load('url').URLSearchParams)(`&${await body.text()}`)]);
}

function encode(form: FormData): [bytes: Uint8Array, type: string] {
  const boundary = load('crypto').crypto.getRandomValues(new Uint8Array(16)).toHex();
  const entries: Entry[] = [...form];
  return [writeMultipart(entries, boundary), `multipart/form-data; boundary=${boundary}`];
}

brand({ FormData });

const group = { FormData, encode, formOf };

export type Group = typeof group;
provide(group);
