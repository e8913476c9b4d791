// Requests that a script does not await. Cloudflare would drop them when the response ends.

import { running } from './call.ts';

type Method = (...args: unknown[]) => unknown;

const KV_METHODS = ['get', 'getWithMetadata', 'put', 'delete', 'list'];

// Taken now, before a capability's own code has run and could replace it.
const wait = scheduler.wait.bind(scheduler);
const wrapped = new WeakSet<object>();

/** Keeps the running call open for `work`, and for what follows it at once. */
export function finishing<Value>(work: Promise<Value>): Promise<Value> {
  const pause = () => wait(0);
  running.getStore()?.call.extend(work.then(pause, pause));
  // A new promise, so that a failure which the script ignores is still logged as unhandled.
  return work.then((value) => value);
}

export function finishFetches(): void {
  wrap(globalThis, 'fetch');
}

/** Does nothing for a binding that is not KV. */
export function finishKvRequests(binding: unknown): void {
  if (typeof binding !== 'object' || binding === null || !('getWithMetadata' in binding)) return;
  const owner = Object.hasOwn(binding, 'put') ? binding : (Object.getPrototypeOf(binding) as object);
  if (wrapped.has(owner)) return;
  wrapped.add(owner);
  for (const name of KV_METHODS) wrap(owner, name);
}

function wrap(owner: object, name: string): void {
  const apply = (method: Method, self: unknown, args: unknown[]) => {
    const result = Reflect.apply(method, self, args);
    return result instanceof Promise ? finishing(result) : result;
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name) as Method, { apply }));
}
