// `Error.prepareStackTrace`. The engine's own would hand a script the functions on the stack, ours
// included, so these call sites are read back from the text of the trace.

const FRAME = /^ {4}at (.*) \((.*?)(?::(\d+):(\d+))?\)$/;

class CallSite {
  readonly #frame: (string | undefined)[];

  constructor(frame: RegExpExecArray) {
    this.#frame = frame;
  }

  getFunctionName(): string | null {
    return this.#frame[1] === '<anonymous>' ? null : (this.#frame[1] ?? null);
  }

  getFileName(): string | null {
    return this.#frame[3] === undefined ? null : (this.#frame[2] ?? null);
  }

  getScriptNameOrSourceURL(): string | null {
    return this.getFileName();
  }

  getLineNumber(): number | null {
    return Number(this.#frame[3]) || null;
  }

  getColumnNumber(): number | null {
    return Number(this.#frame[4]) || null;
  }

  isNative(): boolean {
    return this.#frame[2] === 'native';
  }

  isEval(): boolean {
    return this.#frame[2] === '<input>';
  }

  toString(): string {
    return this.#frame[0]?.slice('    at '.length) ?? '';
  }
}

/** What the text of a frame does not say. */
const UNKNOWN = {
  getThis: undefined,
  getFunction: undefined,
  getEvalOrigin: undefined,
  getTypeName: null,
  getMethodName: null,
  getPromiseIndex: null,
  isToplevel: true,
  isConstructor: false,
  isAsync: false,
  isPromiseAll: false,
};
for (const [name, answer] of Object.entries(UNKNOWN)) Reflect.set(CallSite.prototype, name, () => answer);

let isPreparing = false;

function prepared(error: object, stack: unknown): unknown {
  const prepare = Error.prepareStackTrace;
  if (typeof prepare !== 'function' || typeof stack !== 'string' || isPreparing) return stack;
  const frames = stack.split('\n').map((line) => FRAME.exec(line));
  const sites = frames.filter((frame) => frame !== null).map((frame) => new CallSite(frame));
  isPreparing = true;
  try {
    return Reflect.apply(prepare, Error, [error, sites]);
  } finally {
    isPreparing = false;
  }
}

export function installCallSites(): void {
  const { get } = Object.getOwnPropertyDescriptor(Error.prototype, 'stack') as { get: () => unknown };
  Object.defineProperty(Error.prototype, 'stack', {
    get(this: Error) {
      return prepared(this, get.call(this));
    },
  });
  const capture = Error.captureStackTrace;
  Error.captureStackTrace = function captureStackTrace(error, above = captureStackTrace) {
    capture(error, above);
    error.stack = prepared(error, error.stack) as string;
  };
}
