// The global object. A name from another group is an accessor until its first use.

const LAZY: { [Name in keyof Groups]?: (keyof Groups[Name] & string)[] } = {
  console: ['console'],
  crypto: ['crypto', 'Crypto', 'CryptoKey', 'SubtleCrypto'],
  encoding: ['TextDecoder', 'TextEncoder'],
  events: ['AbortController', 'AbortSignal', 'Event', 'EventTarget'],
  fetch: ['fetch'],
  streams: [
    'ByteLengthQueuingStrategy',
    'CountQueuingStrategy',
    'ReadableByteStreamController',
    'ReadableStream',
    'ReadableStreamBYOBReader',
    'ReadableStreamBYOBRequest',
    'ReadableStreamDefaultController',
    'ReadableStreamDefaultReader',
    'TextDecoderStream',
    'TextEncoderStream',
    'TransformStream',
    'TransformStreamDefaultController',
    'WritableStream',
    'WritableStreamDefaultController',
    'WritableStreamDefaultWriter',
  ],
  timers: ['clearInterval', 'clearTimeout', 'scheduler', 'setInterval', 'setTimeout'],
  url: ['URL', 'URLSearchParams'],
};

function define(name: string, value: unknown): unknown {
  // A script may have frozen the global object, and then the accessor goes on serving.
  Reflect.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  return value;
}

export function installGlobals(eager: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(eager)) define(name, value);
  define('self', globalThis);

  for (const [group, names] of Object.entries(LAZY)) {
    for (const name of names) {
      Object.defineProperty(globalThis, name, {
        get: () => define(name, (load(group as keyof Groups) as Record<string, unknown>)[name]),
        set: (value) => define(name, value),
        configurable: true,
      });
    }
  }

  // The engine's hook would hand a script every function on the stack, ours included.
  delete Error.prepareStackTrace;
  // Our own frames count towards the limit, and must not crowd out the author's.
  Error.stackTraceLimit = 24;
}

/**
 * Like workerd, allows `eval` and `new Function` only while the module starts. The function that
 * this returns ends that time.
 */
export function guardCodeGeneration(): () => void {
  let allowed = true;
  const generate = (target: (...args: unknown[]) => object, args: unknown[]) => {
    if (!allowed) throw new EvalError('Code generation from strings disallowed for this context');
    return target(...args);
  };
  const traps: ProxyHandler<() => object> = {
    apply: (target, _, args) => generate(target, args),
    construct: generate,
  };
  const guard = (target: unknown) => new Proxy(target as () => object, traps);

  /* eslint-disable @typescript-eslint/no-empty-function -- only their constructors are wanted */
  for (const sample of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    Object.defineProperty(Object.getPrototypeOf(sample), 'constructor', { value: guard(sample.constructor) });
  }
  /* eslint-enable @typescript-eslint/no-empty-function */
  define('Function', Function.prototype.constructor);
  define('eval', guard(eval));
  return () => {
    allowed = false;
  };
}
