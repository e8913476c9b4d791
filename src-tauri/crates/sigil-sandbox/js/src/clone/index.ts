// `structuredClone`.

import { isObject, toOptions, toText } from '../shared/webidl.ts';

declare const native: {
  isProxy(value: object): boolean;
};

type Copy = (value: unknown) => unknown;
type ViewType = new (buffer: unknown, offset: number, length: number) => object;

const ERRORS: Record<string, ErrorConstructor | undefined> = {
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
};
const BOXES = [Boolean, Number, String, BigInt];

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, 'DataCloneError');
}

function tagOf(value: object): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/**
 * Whether it is of a class of the engine's or of ours, whose state is out of sight. Those carry their
 * tag as a fixed value, where a script's class has a getter or a field.
 */
function isOpaque(value: object): boolean {
  for (
    let owner: unknown = Object.getPrototypeOf(value);
    isObject(owner);
    owner = Object.getPrototypeOf(owner)
  ) {
    if (Object.getOwnPropertyDescriptor(owner, Symbol.toStringTag)?.writable === false) return true;
  }
  return false;
}

/** The copy of an object that refers to no other, or nothing if `value` is not such a one. */
function copyLeaf(value: object, copy: Copy): object | undefined {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof DOMException) return withStack(new DOMException(value.message, value.name), value);
  if (BOXES.some((Box) => value instanceof Box)) return Object(value.valueOf()) as object;
  if (value instanceof ArrayBuffer) {
    if (value.detached) refuse('A detached ArrayBuffer');
    const buffer = new ArrayBuffer(value.byteLength, value.resizable ? value : undefined);
    new Uint8Array(buffer).set(new Uint8Array(value));
    return buffer;
  }
  if (ArrayBuffer.isView(value)) {
    const length = value instanceof DataView ? value.byteLength : (value as Uint8Array).length;
    return new (Reflect.get(globalThis, tagOf(value)) as ViewType)(
      copy(value.buffer),
      value.byteOffset,
      length,
    );
  }
  const { Headers } = load('core');
  if (value instanceof Headers) return new Headers(value);
  return tagOf(value) === 'Blob' && value instanceof load('blobs').Blob
    ? value.slice(0, undefined, value.type)
    : undefined;
}

function withStack<Copied extends Error>(error: Copied, { stack }: Error): Copied {
  return Object.defineProperty(error, 'stack', { value: stack, writable: true, configurable: true });
}

function structuredClone(...args: unknown[]): unknown {
  if (args.length === 0) throw new TypeError('structuredClone() needs a value.');
  const [root, options] = args;
  const transfers = Array.from((toOptions(options).transfer ?? []) as Iterable<unknown>, (item) => {
    const buffer = ArrayBuffer.isView(item) ? item.buffer : item;
    return buffer instanceof ArrayBuffer ? buffer : refuse('A transferred value that is not an ArrayBuffer');
  });
  const copies = new Map<object, object>();

  function keep<Kept extends object>(value: object, kept: Kept): Kept {
    copies.set(value, kept);
    return kept;
  }

  function copyProperties(value: object, target: object): object {
    for (const key of Object.keys(value)) {
      const item = copy((value as Record<string, unknown>)[key]);
      // An assignment would run a setter, as that of `__proto__`.
      if (key in target)
        Object.defineProperty(target, key, {
          value: item,
          writable: true,
          enumerable: true,
          configurable: true,
        });
      else (target as Record<string, unknown>)[key] = item;
    }
    return target;
  }

  function copy(value: unknown): unknown {
    if (typeof value === 'symbol' || typeof value === 'function') refuse(`A ${typeof value}`);
    if (!isObject(value)) return value;
    const known = copies.get(value);
    if (known) return known;
    if (native.isProxy(value)) refuse('A Proxy');
    if (Array.isArray(value)) return copyProperties(value, keep(value, new Array<unknown>(value.length)));
    if (Object.getPrototypeOf(value) === Object.prototype) return copyProperties(value, keep(value, {}));

    const leaf = copyLeaf(value, copy);
    if (leaf) return keep(value, leaf);
    if (value instanceof Map) {
      const map = keep(value, new Map<unknown, unknown>());
      for (const [key, item] of [...value]) map.set(copy(key), copy(item));
      return map;
    }
    if (value instanceof Set) {
      const set = keep(value, new Set<unknown>());
      for (const item of [...value]) set.add(copy(item));
      return set;
    }
    if (Error.isError(value)) {
      const Type = Object.hasOwn(ERRORS, value.name) ? ERRORS[value.name] : undefined;
      const error = keep(
        value,
        new (Type ?? Error)(toText(value.message), 'cause' in value ? { cause: undefined } : {}),
      );
      if ('cause' in value) error.cause = copy(value.cause);
      return withStack(error, value);
    }
    return isOpaque(value)
      ? refuse(`An object of the class ${tagOf(value)}`)
      : copyProperties(value, keep(value, {}));
  }

  const result = copy(root);
  for (const buffer of new Set(transfers)) buffer.transfer(0);
  return result;
}

const group = { structuredClone };

export type Group = typeof group;
provide(group);
