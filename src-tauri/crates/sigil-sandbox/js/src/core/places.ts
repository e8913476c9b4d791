// The engine's stack traces stop at an `await`. An error that one of our own functions meets after
// waiting, as when a body turns out not to be JSON, would have no line of the author's in it.

declare const native: {
  /** The author's own frames in a stack trace. */
  authorFrames(stack: string): string | undefined;
};

/** Returns a function that throws its argument, placed here unless it has a place already. */
export function rethrowHere(): (error: unknown) => never {
  const here = new Error();
  return (error) => {
    if (error instanceof Error && typeof error.stack === 'string' && !native.authorFrames(error.stack)) {
      Reflect.defineProperty(error, 'stack', { value: here.stack, writable: true, configurable: true });
    }
    throw error;
  };
}
