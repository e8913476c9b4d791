// Stack traces. The engine's hold only the frames, and stop at an `await`.

declare const native: {
  /** The author's own frames in a stack trace. */
  authorFrames(stack: string): string | undefined;
};

const { get: framesOf, set } = Object.getOwnPropertyDescriptor(Error.prototype, 'stack') as {
  get: (this: Error) => unknown;
  set: (stack: unknown) => void;
};

function stackOf(error: Error, frames: unknown): unknown {
  return typeof frames === 'string' ? `${Error.prototype.toString.call(error)}\n${frames.trimEnd()}` : frames;
}

/** Begins each stack with the error's name and message, as V8 does. Scripts often log nothing else. */
export function headStacks(): void {
  Object.defineProperty(Error.prototype, 'stack', {
    get(this: Error) {
      return stackOf(this, framesOf.call(this));
    },
    set,
  });
  const capture = Error.captureStackTrace;
  Error.captureStackTrace = function captureStackTrace(error, above = captureStackTrace) {
    capture(error, above);
    error.stack = stackOf(error, error.stack) as string;
  };
}

/**
 * Returns a function that throws its argument, placed here unless it has a place already. An error
 * that we meet after waiting, as when a body turns out not to be JSON, has no line of the author's.
 */
export function rethrowHere(): (error: unknown) => never {
  const here = new Error();
  return (error) => {
    if (error instanceof Error && typeof error.stack === 'string' && !native.authorFrames(error.stack)) {
      const value = stackOf(error, framesOf.call(here));
      Reflect.defineProperty(error, 'stack', { value, writable: true, configurable: true });
    }
    throw error;
  };
}
