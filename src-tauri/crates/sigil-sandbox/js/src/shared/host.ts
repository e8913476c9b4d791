// Asking the parent process for something.

/** Called once, with a message if the operation failed. */
export type OnReply<Value> = (failure: string | undefined, value: Value) => void;

export function ask<Value>(
  begin: (onReply: OnReply<Value>) => void,
  Failure: ErrorConstructor | TypeErrorConstructor = Error,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    begin((failure, value) => {
      if (failure === undefined) resolve(value);
      else reject(new Failure(failure));
    });
  });
}
