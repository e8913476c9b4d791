// Shows a value on one line, much as Node does. It never throws and runs no getter of a script's.

declare const native: {
  /** The author's own frames in a stack trace. */
  authorFrames(stack: string): string | undefined;
};

const MAX_DEPTH = 4;
const MAX_ITEMS = 100;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Web classes keep their state behind accessors; these are the ones worth showing. */
const ACCESSORS: Record<string, string[] | undefined> = {
  AbortSignal: ['aborted', 'reason'],
  ArrayBuffer: ['byteLength'],
  Blob: ['size', 'type'],
  File: ['name', 'size', 'type'],
  CryptoKey: ['type', 'extractable', 'algorithm', 'usages'],
  Request: ['method', 'url', 'headers', 'bodyUsed'],
  Response: ['status', 'url', 'headers', 'bodyUsed'],
  URL: ['href'],
};

export function inspect(value: unknown, parents: object[] = []): string {
  switch (typeof value) {
    case 'string':
      return JSON.stringify(value);
    case 'bigint':
      return `${value.toString()}n`;
    case 'function':
      return value.name ? `[Function: ${value.name}]` : '[Function (anonymous)]';
    case 'object':
      if (value === null) return 'null';
      if (parents.includes(value)) return '[Circular]';
      try {
        return inspectObject(value, [...parents, value]);
      } catch {
        return '[object that cannot be shown]';
      }
    default:
      return Object.is(value, -0) ? '-0' : String(value);
  }
}

function inspectObject(value: object, parents: object[]): string {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'Invalid Date' : value.toISOString();
  if (value instanceof RegExp) return value.toString();
  const tag = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (parents.length > MAX_DEPTH) return `[${tag}]`;
  const nested = (item: unknown) => inspect(item, parents);

  if (value instanceof Error) return inspectError(value, nested);
  if (Array.isArray(value)) return list('[', value.values(), nested, ']');
  if (ArrayBuffer.isView(value) && tag !== 'DataView')
    return list(`${tag} [`, value as Uint8Array, nested, ']');
  if (value instanceof Set) return list('Set {', value, nested, '}');
  if (value instanceof Map || tag === 'FormData' || tag === 'Headers' || tag === 'URLSearchParams') {
    const entry = ([key, item]: [unknown, unknown]) => `${nested(key)} => ${nested(item)}`;
    return list(`${tag} {`, value as Iterable<[unknown, unknown]>, entry, '}');
  }

  const name = (Object.getPrototypeOf(value) as object | null)?.constructor.name ?? 'Object';
  const open = name === 'Object' ? '{' : `${name} {`;
  const accessors = ACCESSORS[tag];
  if (accessors) return list(open, accessors, (key) => `${key}: ${nested(Reflect.get(value, key))}`, '}');
  return list(open, Object.keys(value), (key) => property(value, key, nested), '}');
}

function inspectError(error: Error, nested: (item: unknown) => string): string {
  let text = error.message ? `${error.name}: ${error.message}` : error.name;
  const extras = Object.keys(error).filter((key) => !['name', 'message', 'stack', 'cause'].includes(key));
  if (extras.length > 0) text += list(' {', extras, (key) => property(error, key, nested), '}');
  const frames = typeof error.stack === 'string' ? native.authorFrames(error.stack) : undefined;
  if (frames) text += `\n${frames}`;
  return 'cause' in error ? `${text}\nCaused by: ${nested(error.cause)}` : text;
}

function property(owner: object, key: string, nested: (item: unknown) => string): string {
  const descriptor = Object.getOwnPropertyDescriptor(owner, key);
  const shown = descriptor && 'value' in descriptor ? nested(descriptor.value) : '[Getter]';
  return `${IDENTIFIER.test(key) ? key : JSON.stringify(key)}: ${shown}`;
}

function list<Item>(
  open: string,
  items: Iterable<Item>,
  show: (item: Item) => string,
  close: string,
): string {
  const shown: string[] = [];
  for (const item of items) {
    if (shown.push(shown.length < MAX_ITEMS ? show(item) : '…') > MAX_ITEMS) break;
  }
  return shown.length > 0 ? `${open} ${shown.join(', ')} ${close}` : open + close;
}
