// Asking the parent process for something.

/** Called once, with a message if the operation failed. */
export type OnReply<Value> = (failure: string | undefined, value: Value) => void;

export function ask<Value>(
  begin: (onReply: OnReply<Value>) => void,
  Failure: ErrorConstructor | TypeErrorConstructor = Error,
): Promise<Value> {
  // Made now, while the author's frames are still on the stack.
  const error = new Failure();
  return new Promise((resolve, reject) => {
    begin((failure, value) => {
      if (failure === undefined) {
        resolve(value);
      } else {
        reject(
          Object.defineProperty(error, 'message', { value: failure, writable: true, configurable: true }),
        );
      }
    });
  });
}
