// Media types, as the MIME Sniffing Standard reads them.

export interface MediaType {
  /** In lower case, as in `text/html`. */
  essence: string;
  parameters: Map<string, string>;
}

const TOKEN = /^[!#$%&'*+\-.^_`|~\w]+$/;
/** What lies between commas that are not in quotes. */
const VALUE = /(?:[^",]+|"(?:[^"\\]|\\.)*"?)+/g;
const PARAMETER = /;\s*([^;=]*)(?:=(?:"((?:[^"\\]|\\.)*)"?[^;]*|([^;]*)))?/g;

/** Of a `Content-Type` that lists several, the last that is valid. */
export function parseMediaType(header: string | null): MediaType | undefined {
  return header?.match(VALUE)?.map(parseOne).findLast(Boolean);
}

function parseOne(text: string): MediaType | undefined {
  const essence = (text.split(';', 1)[0] ?? '').trim().toLowerCase();
  const halves = essence.split('/');
  if (halves.length !== 2 || !halves.every((half) => TOKEN.test(half))) return undefined;
  const parameters = new Map<string, string>();
  for (const [, name = '', quoted, bare = ''] of text.matchAll(PARAMETER)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare.trimEnd();
    if (!TOKEN.test(name) || (quoted === undefined && value === '')) continue;
    if (!parameters.has(name.toLowerCase())) parameters.set(name.toLowerCase(), value);
  }
  return { essence, parameters };
}

export function formatMediaType({ essence, parameters }: MediaType): string {
  const quote = (value: string) => (TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`);
  return [essence, ...Array.from(parameters, ([name, value]) => `${name}=${quote(value)}`)].join(';');
}
